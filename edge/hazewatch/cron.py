"""The crontab line that runs a station."""

import shlex
from collections.abc import Sequence
from pathlib import Path, PurePath

from hazewatch.errors import HazewatchError

MINUTES_A_DAY = 24 * 60
MAX_COMMAND_BYTES = 990  # Debian's cron refuses a command of about 1,000


def cron_schedule(every_minutes: int) -> str:
    """The five time fields. Cron restarts its count each hour and day, so only their divisors are even."""
    if 0 < every_minutes < 60 and 60 % every_minutes == 0:
        return f"*/{every_minutes} * * * *"
    if every_minutes > 0 and every_minutes % 60 == 0 and MINUTES_A_DAY % every_minutes == 0:
        hours = every_minutes // 60
        return "0 12 * * *" if hours == 24 else f"0 */{hours} * * *"
    raise HazewatchError(
        f"cron cannot run evenly every {every_minutes} minutes; "
        "use 1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720 or 1440"
    )


def cron_line(program: Sequence[str | PurePath], config: PurePath, every_minutes: int) -> str:
    """`program` starts hazewatch, such as [python, "-m", "hazewatch"]. Paths are the station's own."""
    words = [*map(str, program), "capture", "--config", str(config)]
    for path in (words[0], words[-1]):
        if not PurePath(path).is_absolute():
            raise HazewatchError(f"cron needs an absolute path, not {path}")
    if any("\\" in word or not word.isprintable() for word in words):
        raise HazewatchError("cron cannot run a path with a backslash or a line break; use another folder")
    # Cron cuts a command at a bare %, even inside quotes.
    command = shlex.join(words).replace("%", r"\%")
    if len(command.encode()) > MAX_COMMAND_BYTES:
        raise HazewatchError("the command is too long for cron; use a folder with a shorter path")
    return f"{cron_schedule(every_minutes)} {command}"


def runs_config(line: str, config: Path, folder: Path | None = None) -> bool:
    """Whether a command, started in `folder` or else at home, runs `capture` on this config by any link."""
    try:
        words = shlex.split(line.replace(r"\%", "%").replace("--config=", "--config "), comments=True)
        start = folder or Path.home()
        if "cd" in words:
            start /= Path(words[words.index("cd") + 1]).expanduser()
        named = words[words.index("--config") + 1] if "--config" in words else "station.toml"
        return "capture" in words and (start / Path(named).expanduser()).samefile(config)
    except (ValueError, IndexError, RuntimeError, OSError):
        return False
