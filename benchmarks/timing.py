"""Timing whole processes, and printing the results."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent.absolute()
HAZEWATCH = Path(sys.executable).with_name("hazewatch")
# A child's peak memory starts at its parent's, so a bare Python starts and measures it.
STOPWATCH = """
import os, sys, time
started = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
figures = time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024
print(*figures, file=open(sys.argv[1], "w"))
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.cpu:.3f} s CPU, {self.megabytes:.0f} MB"


def cost_of(*command: object, code: int = 0, cwd: Path | None = None, **environment: str) -> Cost:
    with tempfile.NamedTemporaryFile("r") as figures:
        done = subprocess.run(
            [sys.executable, "-IS", "-c", STOPWATCH, figures.name, *map(str, command)],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            cwd=cwd,
            env={**os.environ, **environment},
        )
        if done.returncode != code:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
        return Cost(*map(float, figures.read().split()))


def in_turns(*runs: Callable[[], Cost], rounds: int) -> list[Cost]:
    """The median cost of each, after a round that warms the caches."""
    costs = [[run() for run in runs] for _ in range(rounds + 1)][1:]
    return [Cost(*map(statistics.median, zip(*one, strict=True))) for one in zip(*costs, strict=True)]


def show(work: str, ours: object, baseline: object = "", ratio: str = "") -> None:
    print(f"| {work} | {ours} | {baseline} | {ratio} |", flush=True)


def compare(work: str, ours: Cost, baseline: Cost) -> None:
    time, cpu, memory = (mine / theirs for mine, theirs in zip(ours, baseline, strict=True))
    show(work, ours, baseline, f"{time:.2f}x time, {cpu:.2f}x CPU, {memory:.2f}x memory")
