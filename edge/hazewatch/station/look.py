"""A look through one camera: what is asked of a worker, and what it answers."""

import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from hazewatch.config import Camera, Config
from hazewatch.station.memory import Memory
from hazewatch.verdict import Verdict

# After `timeout_seconds`, a worker has this long to judge a late frame or to name the fault itself.
GRACE_SECONDS = 0.3


class Look(NamedTuple):
    config: Config
    camera: Camera
    memory: Memory
    moment: datetime
    clock: str
    run: str
    trial: bool = False  # for `doctor`: learn nothing, and put the frame in DATA_DIR/doctor


class Outcome(NamedTuple):
    verdict: Verdict
    model: str = ""
    frame: str = ""
    file_version: str = ""
    stage: str = ""  # unless empty, the worker was still doing this, and the verdict is that of a crash


STARTING = Outcome(Verdict("model_error"), stage="loading NumPy, OpenCV and the model")


def take_looks(looks: Sequence[Look]) -> Iterator[tuple[Look, Outcome]]:
    """Look through all the cameras at once. Each gets an outcome by its deadline, whatever happens."""
    from hazewatch.station.isolation import Job, isolate

    deadlines = [time.monotonic() + look.camera.timeout_seconds for look in looks]
    jobs = [
        Job(partial(_work, *pair), pair[1] + GRACE_SECONDS) for pair in zip(looks, deadlines, strict=True)
    ]
    for ending in isolate(jobs, prepare=partial(_prepare, looks[0].config)):
        look, outcome = looks[ending.job], ending.message or STARTING
        if outcome.stage:
            status = "camera_error" if ending.timed_out else outcome.verdict.status
            event = f"timed out after {look.camera.timeout_seconds:g} s" if ending.timed_out else "crashed"
            detail = join_details(f"{event} while {outcome.stage}", outcome.verdict.detail)
            outcome = Outcome(Verdict(status, detail=detail), outcome.model)
        yield look, outcome


def join_details(*details: str) -> str:
    return "; ".join(filter(None, details))


def load_worker() -> None:
    """Import all that a look needs. A broken library may crash the process."""
    from hazewatch.lean_imports import import_lean

    import_lean()
    import hazewatch.station.worker  # noqa: F401


def _prepare(config: Config) -> None:
    load_worker()
    from hazewatch.station.worker import load_model

    load_model(config.model)


def _work(look: Look, deadline: float, send: Callable[[Outcome], None]) -> None:
    try:
        load_worker()
    except ImportError as error:
        cause = str(error).strip().rpartition("\n")[2]
        send(
            Outcome(Verdict("model_error", detail=f"a library does not load ({cause}); reinstall hazewatch"))
        )
    else:
        from hazewatch.station.worker import Worker

        Worker(look, deadline, send).run()
