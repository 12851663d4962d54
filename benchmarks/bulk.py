"""Many frames in one process."""

import subprocess
import sys
from pathlib import Path

from hazewatch.model_file import SHIPPED_MODEL
from inputs import FULL_HD, TWELVE_MEGAPIXELS, Inputs
from timing import HAZEWATCH, HERE, cost_of, in_turns, show

API = "import sys, pathlib, hazewatch; photos = sorted(pathlib.Path(sys.argv[1]).iterdir()); "
OLD_RUNTIME = Path("build/platforms/oldest/bin/python").absolute()
RUNTIMES = {
    "LiteRT": (Path(sys.executable), "xnnpack"),
    "tflite-runtime 2.14": (OLD_RUNTIME, "xnnpack"),
    "tflite-runtime 2.14 without XNNPACK": (OLD_RUNTIME, "plain"),
}


def folders(inputs: Inputs) -> None:
    for count, size in ((1000, FULL_HD), (100, FULL_HD), (1000, (640, 480)), (100, TWELVE_MEGAPIXELS)):
        _beside_plain_loop(inputs, count, size)


def _beside_plain_loop(inputs: Inputs, count: int, size: tuple[int, int]) -> None:
    archive = inputs.archive(count, size)
    commands = {
        "`classify`": (HAZEWATCH, "classify"),
        "`replay`": (HAZEWATCH, "replay", "--timezone=UTC"),
        "`Classifier.classify_many`": (
            sys.executable,
            "-c",
            API + "list(hazewatch.Classifier().classify_many(photos))",
        ),
        "`hazewatch.classify` in a loop": (
            sys.executable,
            "-c",
            API + "list(map(hazewatch.classify, photos))",
        ),
    }
    runs = [lambda command=command: cost_of(*command, archive) for command in commands.values()]
    *costs, plain = in_turns(*runs, lambda: inputs.plain_script(archive), rounds=5)
    for name, cost in zip(commands, costs, strict=True):
        rates = (f"{count / one.seconds:.0f} frames/s" for one in (cost, plain))
        work = f"{name}, {count:,} frames of {size[0]}x{size[1]}"
        show(work, *rates, f"{plain.seconds / cost.seconds:.1f}x as fast")


def long_replay(inputs: Inputs) -> None:
    for count in (5000, 50_000):
        archive = inputs.archive(count, (480, 270))
        show(
            f"`replay`, {count:,} frames of 480x270", cost_of(HAZEWATCH, "replay", "--timezone=UTC", archive)
        )


def inference(inputs: Inputs) -> None:
    for runtime, (python, kernels) in RUNTIMES.items():
        if not python.exists():
            show(f"Inference, {runtime}", "run `make test-oldest` first")
            continue
        command = [python, HERE / "inference.py", kernels, SHIPPED_MODEL, inputs.reference_model]
        ours, theirs = map(float, subprocess.run(command, capture_output=True, check=True).stdout.split())
        show(
            f"Inference, one thread, {runtime}",
            f"{ours:.2f} ms",
            f"{theirs:.2f} ms",
            f"{theirs / ours:.1f}x as fast",
        )
