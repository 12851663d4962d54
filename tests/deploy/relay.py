"""A ProxyCommand that counts what the host sends, and can cut the link: relay.py PORT COUNT_FILE [LIMIT]."""

import os
import select
import socket
import sys

port, count_file, *limit = sys.argv[1:]
sent = 0
with socket.create_connection(("127.0.0.1", int(port))) as station, open(count_file, "ab", 0) as count:  # noqa: PTH123
    while not limit or sent < int(limit[0]):
        if 0 in select.select([0, station], [], [])[0]:
            block = os.read(0, 2**16)
            station.sendall(block)
            sent += len(block)
            count.write(b"%d\n" % len(block))
        else:
            block = station.recv(2**16)
            sys.stdout.buffer.write(block)
            sys.stdout.flush()
        if not block:
            break
