"""Time hazewatch beside what a user would otherwise run, and print a Markdown table of medians."""

import argparse
import compileall
import tempfile
from pathlib import Path

import bulk
import deploying
import host
import readings
import training
from hazewatch.hush import hushed
from hazewatch.model import Model
from inputs import Inputs
from timing import HERE, show

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        *(readings.capture, readings.night, readings.http_camera, readings.rtsp_camera),
        *(readings.many_cameras, readings.mqtt),
        *(bulk.folders, bulk.long_replay, bulk.inference),
        *(training.feeding, training.converting, training.time_to_accuracy),
        *(host.help_texts, host.report, host.calibrate, deploying.deploy),
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=Path, help="real frames of one view (default: a starter photo)")
    parser.add_argument("--data", type=Path, help="labelled haze photos; `time_to_accuracy` needs them")
    parser.add_argument("--only", type=str.split, default=[*BENCHMARKS], help=" ".join(BENCHMARKS))
    options = parser.parse_args()
    if unknown := set(options.only) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {unknown.pop()}; choose from: {' '.join(BENCHMARKS)}")
    compileall.compile_file(HERE / "plain_script.py", quiet=1)
    with hushed():
        Model()
    Path("build").mkdir(exist_ok=True)
    # Not the system's temporary folder, which may be in memory, where syncing a row costs nothing.
    with tempfile.TemporaryDirectory(prefix="bench-", dir="build") as scratch:
        inputs = Inputs(Path(scratch).absolute(), options.frames, options.data)
        show("Work", "hazewatch", "Baseline", "Ratio")
        show(*["---"] * 4)
        for name in options.only:
            BENCHMARKS[name](inputs)
