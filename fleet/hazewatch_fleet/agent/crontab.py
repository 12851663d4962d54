"""The station's line in its user's crontab. Every other line stays as it is, byte for byte.

pyinfra's own operation is not used: it drops a crontab that holds only comments, and a removal leaves its
name behind, which then claims the user's next line.
"""

import os
import shutil
import subprocess
import zlib
from pathlib import Path

from hazewatch.errors import HazewatchError


def cron_runs() -> bool:
    """True also where there is no telling, as when other users' processes are hidden."""
    if not shutil.which("pgrep") or not Path("/proc/1").exists():
        return True
    return subprocess.run(["pgrep", "-x", "crond?"], capture_output=True).returncode == 0


def installed_line(folder: Path) -> str | None:
    marker = _marker(folder)
    return next((os.fsdecode(line.removesuffix(marker)) for line in _lines() if _is_ours(line, marker)), None)


def set_line(folder: Path, line: str | None) -> None:
    marker = _marker(folder)
    before = _lines()
    ours = [os.fsencode(line) + marker] if line else []
    others = [old for old in before if not _is_ours(old, marker)]
    # Settings such as MAILTO apply to the lines below them, so ours keeps its place.
    place = next((index for index, old in enumerate(before) if _is_ours(old, marker)), len(before))
    after = others[:place] + ours + others[place:]
    if after != before:
        _crontab("-", b"".join(new + b"\n" for new in after))


def _is_ours(line: bytes, marker: bytes) -> bool:
    return line.endswith(marker) and not line.lstrip().startswith(b"#")


def _marker(folder: Path) -> bytes:
    """One account can run several stations."""
    return b" # hazewatch-%08x" % zlib.crc32(bytes(folder))


def _lines() -> list[bytes]:
    table = _crontab("-l")
    return table.removesuffix(b"\n").split(b"\n") if table else []


def _crontab(argument: str, table: bytes = b"") -> bytes:
    environment = {**os.environ, "LC_ALL": "C"}
    done = subprocess.run(["crontab", argument], input=table, capture_output=True, env=environment)
    if done.returncode and b"no crontab for" not in done.stderr:
        raise HazewatchError(f"`crontab` failed: {done.stderr.decode(errors='replace')}")
    return done.stdout
