"""Deploying and collecting, against a real sshd on loopback."""

import os
import shutil
import sys

from inputs import Inputs
from synthetic_fleet import station_name, write_fleet
from timing import HAZEWATCH, HERE, Cost, cost_of, show

STATION = """name = "pi"
latitude = 0
longitude = 0
[deploy]
ssh = "pi"
[[camera]]
source = "~/view.jpg"
"""


def deploy(inputs: Inputs) -> None:
    if os.geteuid() or not shutil.which("sshd"):
        show("`deploy` and `collect`", "need root, sshd and cron")
        return
    sys.path.append(str(HERE.parent / "tests"))
    from sandbox import Sandbox

    host = inputs.folder("host")
    (host / "stations").mkdir()
    (host / "stations/pi.toml").write_text(STATION)
    with Sandbox(inputs.folder("sandbox"), ["pi"]) as box:
        box.start_cron()
        port = box.start_sshd()
        (host / "known_hosts").write_text(f"sandbox {(box.folder / 'host_key.pub').read_text()}")
        (host / "ssh_config").write_text(
            f"Host pi\nHostName 127.0.0.1\nPort {port}\nUser pi\nHostKeyAlias sandbox\n"
            f'UserKnownHostsFile "{host / "known_hosts"}"\nIdentityFile "{box.folder / "key"}"\n'
        )

        def run(*arguments: object) -> Cost:
            return cost_of(HAZEWATCH, *arguments, "--ssh-config", host / "ssh_config", cwd=host)

        show("`deploy`, first", run("deploy"))
        show("`deploy`, repeated", run("deploy"))
        box.stop_cron()
        for days in (365, 3650):
            fleet, readings = inputs.folder("fleet"), box.home("pi") / "hazewatch/data/readings"
            rows = write_fleet(fleet, 1, days)
            shutil.copytree(fleet / station_name(0) / "readings", readings, dirs_exist_ok=True)
            collected = inputs.folder("collected")
            show(f"`collect`, {rows:,} new rows", run("collect", collected))
            show("`collect`, nothing new", run("collect", collected))
