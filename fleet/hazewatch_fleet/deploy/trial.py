"""Tries the release that this file lies in. A deploy copies it there, and switches only if it passes."""

import json
import math
import runpy
import sys
import tempfile
from importlib import import_module
from pathlib import Path

# Int8 kernels and JPEG decoders round differently on other processors. A broken runtime is far further out.
LOGIT_TOLERANCE = 0.75
LOGIT_RELATIVE_TOLERANCE = 0.15
SETTINGS = """
name = "trial"
model = {model}
[[camera]]
source = "{frame}"
timeout_seconds = 240  # the card is still busy with the unpacked libraries
"""


def try_release(release: Path) -> None:
    runpy.run_path(str(release / "hazewatch"))["find_libraries"]()
    from hazewatch.cli import dispatch
    from hazewatch.config import load_config
    from hazewatch.log import read_readings

    config = load_config(release / "station.toml")
    assert config.model
    if config.mqtt:
        import_module("paho.mqtt.client")
    frame = config.model.with_name("frame.jpg")

    # A whole reading, into a folder of its own: the station's cameras, log and references are left alone.
    with tempfile.TemporaryDirectory(dir=release) as scratch:
        Path(scratch, frame.name).write_bytes(frame.read_bytes())
        model = json.dumps(str(config.model), ensure_ascii=False)
        settings = Path(scratch, "station.toml")
        settings.write_text(SETTINGS.format(model=model, frame=frame.name), "utf-8")
        failed = dispatch(["capture", "--config", str(settings)])
        rows = list(read_readings(Path(scratch, "data")))
    if failed or not rows:
        sys.exit(f"a trial reading gave {rows[0].status} ({rows[0].detail})" if rows else "it logged no row")
    _compare(config.model, frame)


def _compare(path: Path, frame: Path) -> None:
    from hazewatch.images import read_image
    from hazewatch.model import Model

    model = Model(path)
    logits = model.logits(read_image(frame, model.decode_side))
    for here, there in zip(logits, json.loads(path.with_name("answer.json").read_bytes()), strict=True):
        if not math.isclose(here, there, rel_tol=LOGIT_RELATIVE_TOLERANCE, abs_tol=LOGIT_TOLERANCE):
            sys.exit(f"on a known frame the model gives {here:.2f} here, and {there:.2f} on the host")


if __name__ == "__main__":
    try_release(Path(__file__).parent)
