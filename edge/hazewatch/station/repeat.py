"""`capture --every`: staying up, and starting a run on each tick as cron would."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress

from hazewatch.cli import READER_LEFT
from hazewatch.station.isolation import Job, fork, isolate, wait_for_children
from hazewatch.station.look import load_worker

LOAD_SECONDS = 60


def repeat(run: Callable[[], int], interval: float) -> None:
    """Each run is a fork, so memory stays flat and a slow camera holds up no tick. SIGTERM ends it."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    running: set[int] = set()

    def one_run() -> int:
        for number in (signal.SIGINT, signal.SIGTERM):  # a run that has begun writes its rows
            signal.signal(number, signal.SIG_IGN)
        try:
            return run()
        except BrokenPipeError:
            return READER_LEFT

    with suppress(KeyboardInterrupt):
        # Forks share what is loaded here. A worker tries first, because a broken library can crash.
        if all(ending.message for ending in isolate([Job(_load, time.monotonic() + LOAD_SECONDS)])):
            _load(bool)
        start = time.monotonic()
        while READER_LEFT not in _reap(running):
            with suppress(OSError):  # no memory for a fork: try again on the next tick
                running.add(fork(one_run))
            time.sleep(interval - (time.monotonic() - start) % interval)
    wait_for_children()


def _load(send: Callable[[bool], object]) -> None:
    load_worker()
    send(True)


def _reap(running: set[int]) -> list[int]:
    """The exit codes of the runs that have ended."""
    ended = {pid: status for pid, status in (os.waitpid(run, os.WNOHANG) for run in running) if pid}
    running.difference_update(ended)
    return [os.waitstatus_to_exitcode(status) for status in ended.values()]
