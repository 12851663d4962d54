"""Running work that may hang or crash, native code included, in processes that cannot outlive us."""

import fcntl
import os
import pickle
import select
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

LENGTH_BYTES = 4
# A worker that is stuck in a driver cannot be reaped, and must not keep us.
REAP_SECONDS = 0.15


class Job(NamedTuple):
    work: Callable[[Callable[[Any], None]], None]  # gets a function that sends a message to the parent
    deadline: float  # monotonic


class Ending(NamedTuple):
    job: int
    message: Any  # the last one sent, or None
    timed_out: bool


def fork(work: Callable[[], int | None]) -> int:
    """Start a child that exits with what `work` returns, and never comes back into the caller's code."""
    if pid := os.fork():
        return pid
    code = 1
    try:
        code = work() or 0
    except Exception:  # as the interpreter would, had we let it unwind
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(code)


def wait_for_children() -> None:
    with suppress(ChildProcessError):
        while True:
            os.wait()


def isolate(jobs: Sequence[Job], prepare: Callable[[], object] | None = None) -> Iterator[Ending]:
    """Run each job in a silent process of its own, and yield each as it ends or runs out of time.

    With several jobs, `prepare` runs once before they part, so that they share what it loads.
    """
    readers, writers = zip(*(os.pipe() for _ in jobs), strict=True)
    lifeline, held_end = os.pipe()

    def lead() -> None:
        _close(held_end, *readers)
        _detach(lifeline)
        _start_jobs(jobs, writers, prepare)

    leader = 0
    with suppress(OSError):  # with no memory to fork, every job ends at once with no message
        leader = fork(lead)
    _close(lifeline, *writers)
    try:
        yield from _listen(jobs, readers)
    finally:
        if leader:
            _end_group(leader)
        _close(held_end, *readers)


def _detach(lifeline: int) -> None:
    """Lead a process group that the kernel kills when the parent's end of the pipe closes."""
    os.setpgid(0, 0)
    os.set_inheritable(lifeline, True)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    if hasattr(fcntl, "F_SETSIG"):
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([lifeline], [], [], 0)[0]:  # the parent is gone already
        os._exit(1)
    # Native code prints what it likes, passwords included.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in range(3):
        os.dup2(nowhere, standard)


def _start_jobs(jobs: Sequence[Job], writers: Sequence[int], prepare: Callable[[], object] | None) -> None:
    if len(jobs) == 1:
        _work(jobs[0], writers)
        return
    if prepare:
        with suppress(Exception):  # each job meets the same failure, and reports it
            prepare()
    for index, job in enumerate(jobs):
        with suppress(OSError):
            fork(partial(_work, job, writers[index:]))
        os.close(writers[index])
    wait_for_children()


def _work(job: Job, writers: Sequence[int]) -> None:
    writer, *others = writers
    _close(*others)
    # With no handler, the kernel ends the process whatever it is doing.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, max(job.deadline - time.monotonic(), 0.001))

    def send(message: Any) -> None:
        packed = pickle.dumps(message)
        os.write(writer, len(packed).to_bytes(LENGTH_BYTES) + packed)

    job.work(send)
    os.close(writer)  # the parent need not wait while our memory is unmapped


def _listen(jobs: Sequence[Job], readers: Sequence[int]) -> Iterator[Ending]:
    running = {reader: (index, bytearray()) for index, reader in enumerate(readers)}
    while running:
        next_deadline = min(jobs[index].deadline for index, _ in running.values())
        ready = select.select(list(running), [], [], max(0, next_deadline - time.monotonic()))[0]
        now = time.monotonic()
        for reader, (index, received) in list(running.items()):
            late = now >= jobs[index].deadline
            if reader in ready and (more := os.read(reader, 2**16)):
                received += more
            elif reader in ready or late:
                del running[reader]
                yield Ending(index, _last_message(received), late)


def _last_message(received: bytearray) -> Any:
    last, start = None, LENGTH_BYTES
    while (end := start + int.from_bytes(received[start - LENGTH_BYTES : start])) <= len(received):
        last, start = received[start:end], end + LENGTH_BYTES
    return pickle.loads(last) if last else None


def _end_group(leader: int) -> None:
    """Let the leader reap its workers, then kill whatever is left."""
    reaped = _reap(leader)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
    if not reaped:
        _reap(leader)


def _reap(pid: int) -> bool:
    deadline = time.monotonic() + REAP_SECONDS
    with suppress(ChildProcessError):
        while not os.waitpid(pid, os.WNOHANG)[0]:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.001)
    return True


def _close(*descriptors: int) -> None:
    for descriptor in descriptors:
        os.close(descriptor)
