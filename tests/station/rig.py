"""A station in a scratch folder, run as a user runs it."""

import csv
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

from scenes import CLEAR, Scene, jpeg

SCENE = Scene(seed=3)
PASSWORD = "p@ss#w/rd:9%"
# Keeps the tests' complaints out of the machine's own system log.
OWN_SYSLOG = """
import syslog
syslog.syslog = lambda level, message: print(message, file=open({path!r}, "a"), flush=True)
"""
SET_CLOCK = """
import datetime, hazewatch.station.run as run
class Clock(datetime.datetime):
    now = staticmethod(lambda zone: datetime.datetime.fromisoformat({time!r}))
run.datetime, run.clock_status = Clock, lambda: "synced"
"""
SET_VERDICT = """
import hazewatch.judge, hazewatch.verdict
hazewatch.judge.CameraJudge.judge = lambda *_, **__: hazewatch.verdict.haze_verdict({log_odds}, {basis!r})
"""


def picture(visibility=CLEAR):
    return jpeg(SCENE.frame(visibility))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.02)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def toml(values):
    return "".join(f"{key} = {json.dumps(value, default=str)}\n" for key, value in values.items())


class Station:
    def __init__(self, folder):
        self.folder, self.config, self.data = folder, folder / "station.toml", folder / "data"
        self.configure()
        self.refresh()

    def configure(self, *cameras, frames=None, mqtt=None, **keys):
        """Each camera is a dict of its keys. The default one reads latest.jpg."""
        text = toml({"name": "ridge", **keys})
        for camera in cameras or [{}]:
            text += "[[camera]]\n" + toml({"name": "main", "source": "latest.jpg", **camera})
        for name, table in {"frames": frames, "mqtt": mqtt}.items():
            text += f"[{name}]\n{toml(table)}" if table else ""
        self.config.write_text(text)

    def refresh(self, content=None):
        (self.folder / "next.jpg").write_bytes(picture() if content is None else content)
        (self.folder / "next.jpg").replace(self.folder / "latest.jpg")

    def command(self, name="capture", *options, before="", at=None, log_odds=None, basis="site"):
        """`before` is code that stands in for hardware or brings on a fault."""
        code = OWN_SYSLOG.format(path=str(self.folder / "syslog"))
        code += "import os; os.environ['OPENBLAS_NUM_THREADS'] = '1'\n"
        code += SET_CLOCK.format(time=at) if at else ""
        code += SET_VERDICT.format(log_odds=log_odds, basis=basis) if log_odds is not None else ""
        code += f"{before}\nfrom hazewatch.cli import main\nmain()"
        return [sys.executable, "-c", code, name, "--config", str(self.config), *options]

    def run(self, *arguments, env=None, **setup):
        command, env = self.command(*arguments, **setup), {**os.environ, **(env or {})}
        return subprocess.run(command, capture_output=True, text=True, env=env, timeout=300)

    def capture(self, **setup):
        """Run once, and return the last row."""
        self.done = self.run(**setup)
        assert "Traceback" not in self.done.stderr, self.done.stderr
        return self.rows()[-1]

    def rows(self):
        """Read with no help from hazewatch, as a user's own program would."""
        rows = []
        for path in sorted(self.data.glob("readings/*.csv")):
            with path.open(newline="", encoding="utf-8") as file:
                rows += csv.DictReader(file, strict=True)
        return rows

    def syslog(self):
        return (self.folder / "syslog").read_text()

    def processes(self):
        """The command lines of live processes that name this station's folder."""
        lines = []
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            try:
                lines.append(path.read_text(errors="replace"))
            except OSError:
                continue
        return [line for line in lines if f"{self.folder}/" in line]

    def fake_rpicam(self, script):
        """Put a shell script in the place of rpicam-still, and return the environment that finds it."""
        program = self.folder / "rpicam-still"
        program.write_text(f'#!/bin/sh\ncd "{self.folder}"\necho "$@" >arguments\n{script}\n')
        program.chmod(0o755)
        return {"PATH": f"{self.folder}:{os.environ['PATH']}"}
