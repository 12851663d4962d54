"""Real full and read-only disks: small filesystems in a mount namespace of the test's own."""

import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from station.rig import Station

REAL_SYSLOG = "import sys; del sys.modules['syslog']"
# The private /dev has only what a run needs, and a /dev/log that leads to the test.
SETUP = """
set -e; cd "$1"; mkdir data dev
mount -t tmpfs -o size=8m tmpfs data
for name in null urandom; do touch dev/$name; mount --bind /dev/$name dev/$name; done
ln -s "$1/log" dev/log; mount --rbind dev /dev
echo ready; cat
"""


class SmallDiskStation(Station):
    def __init__(self, folder, pid):
        super().__init__(folder)
        self.enter = ["nsenter", f"--target={pid}", "--user", "--mount", "--preserve-credentials"]
        self.data = Path(f"/proc/{pid}/root{folder}/data")

    def command(self, *arguments, **setup):
        return [*self.enter, *super().command(*arguments, **setup)]

    def fill(self):
        with pytest.raises(OSError, match="No space"), (self.data / "filler").open("ab", 0) as file:
            while True:
                file.write(bytes(2**16))


@pytest.fixture
def station(tmp_path):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("a small disk needs a mount namespace, which this user cannot make")
    command = [*unshare, "sh", "-c", SETUP, "sh", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"ready\n"
        yield SmallDiskStation(tmp_path, holder.pid)


def test_on_a_full_disk_frames_go_first_and_the_log_keeps_growing(station):
    station.configure(frames={"min_free_megabytes": 1})
    assert station.capture(at="2026-03-31T12:00Z")["frame"]
    station.fill()
    station.refresh()
    row = station.capture(at="2026-03-31T14:00Z")
    assert (row["status"], row["frame"], station.done.returncode) == ("ok", "", 0)
    assert not list(station.data.glob("frames/*/*"))

    # Whatever fills the disk takes each block that is freed, and the month ends.
    many = """
from pathlib import Path
from hazewatch.log import *
row = Reading("2026-03-31T15:00:00Z", "ridge", "main", "dark", run=new_run_id())
append_readings(Path({!r}), [row] * 3000)
"""
    station.fill()
    station.refresh()
    station.capture(at="2026-03-31T16:00Z", before=many.format(str(station.folder / "data")))
    station.fill()
    station.refresh()
    assert station.capture(at="2026-04-01T12:00Z")["status"] == "ok"
    assert len(station.rows()) == 3004


def test_a_read_only_disk_is_reported_to_syslog(station):
    station.capture()
    subprocess.run([*station.enter, "mount", "-o", "remount,bind,ro", station.folder / "data"], check=True)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as syslog, pytest.MonkeyPatch.context() as patch:
        patch.chdir(station.folder)  # a socket's path may be only about 100 bytes long
        syslog.bind("log")
        station.refresh()
        done = station.run("capture", "--show", before=REAL_SYSLOG)
        message = syslog.recv(2000, socket.MSG_DONTWAIT).decode()
    assert (done.returncode, done.stdout, len(station.rows())) == (3, "", 1)
    assert "Read-only file system" in done.stderr
    assert "hazewatch[" in message
    assert "Read-only file system" in message
    assert "FAIL  disk" in station.run("doctor").stdout
