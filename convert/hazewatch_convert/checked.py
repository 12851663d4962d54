"""Converting, then scoring the converted file itself: a converter can ruin a model and report no error."""

import statistics
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hazewatch import __version__
from hazewatch.atomic import replace_file
from hazewatch.errors import CorruptImageError, HazewatchError
from hazewatch.hush import hushed
from hazewatch.images import Pixels, decode_side, read_image, resize
from hazewatch.model import Model
from hazewatch.model_file import SHIPPED_MODEL, ModelInfo, pack_model
from hazewatch.parallel import map_in_order
from hazewatch_convert.quantize import to_flatbuffer
from hazewatch_convert.sources import Source
from hazewatch_train.batches import predict
from hazewatch_train.dataset.loading import take_turns
from hazewatch_train.messages import progress, say
from hazewatch_train.scores import Classes, balanced_accuracy, classes_of, clearly_worse

CALIBRATION_PHOTOS = 200  # more widen the measured ranges without making them better
MOST_LOST_ACCURACY = 0.01
MOST_LOST_PHOTOS = 2
TIMED_RUNS = 15


class Score(NamedTuple):
    name: str
    size: int  # bytes
    milliseconds: float | None
    predicted: Classes


class Conversion(NamedTuple):
    truth: Classes
    scores: list[Score]  # the float model, the converted file, and for haze the shipped one
    origin: dict[str, Any]
    fault: str | None

    def table(self) -> str:
        lines = [
            f"{'model':<18}{'size':>11}{'time':>11}  balanced accuracy, {len(self.truth)} validation photos"
        ]
        for name, size, milliseconds, predicted in self.scores:
            took = "" if milliseconds is None else f"{milliseconds:.2f} ms"
            accuracy = balanced_accuracy(self.truth, predicted)
            lines.append(f"{name:<18}{size / 1000:>8,.0f} KB{took:>11}  {accuracy:.3f}")
        return "\n".join(lines)


def convert_and_check(source: Source, out: Path, precision: str = "int8") -> Conversion:
    """Write `out` only if the conversion has no fault."""
    height, width = source.model.input_shape[1:3]
    photos, truth = list(source.validation), _classes(source.validation.values(), source.labels)
    inputs = progress(_read(photos, width, height), "Scoring the float model", len(photos))
    predicted = classes_of(predict(source.model, inputs))
    scores = [Score("float (Keras)", 4 * source.model.count_params(), None, predicted)]

    say(f"Converting to {precision}")
    training = list(source.train)
    chosen = take_turns(_classes(source.train.values(), source.labels), CALIBRATION_PHOTOS)
    flatbuffer = to_flatbuffer(source.model, _read([training[i] for i in chosen], width, height), precision)
    info = ModelInfo(source.labels, 0.5, {**source.origin, "hazewatch": __version__, "precision": precision})
    with tempfile.TemporaryDirectory(prefix="hazewatch-convert-") as folder:
        draft = Path(folder, "draft.tflite")
        draft.write_bytes(pack_model(flatbuffer, info))
        scores.append(_score_file(f"{precision} (TFLite)", draft, photos))
    converted = scores[1].predicted
    figures = {
        "images": len(truth),
        "balanced_accuracy": round(balanced_accuracy(truth, converted), 4),
        "float_balanced_accuracy": round(balanced_accuracy(truth, predicted), 4),
        "clearly_worse_than_shipped": False,
    }
    if info.judges_haze:
        scores.append(_score_file("shipped", SHIPPED_MODEL, photos))
        figures["shipped_balanced_accuracy"] = round(balanced_accuracy(truth, scores[2].predicted), 4)
        figures["clearly_worse_than_shipped"] = clearly_worse(truth, converted, scores[2].predicted)
    info.origin["validation"] = figures

    fault = find_fault(truth, predicted, converted)
    if not fault:
        out.parent.mkdir(parents=True, exist_ok=True)
        content = pack_model(flatbuffer, info)
        replace_file(out, content)
        scores[1] = scores[1]._replace(size=len(content))
    return Conversion(truth, scores, info.origin, fault)


def find_fault(truth: Classes, before: Classes, after: Classes) -> str | None:
    """Say what converting cost, if that is too much. Gains in one class do not excuse losses in another."""
    losses = (before == truth).astype(int) - (after == truth)
    photos = int(max(losses.sum(), np.bincount(truth, losses).max()))
    accuracy = max(balanced_accuracy(truth, before) - balanced_accuracy(truth, after), float(losses.mean()))
    if round(accuracy, 9) > MOST_LOST_ACCURACY and photos > MOST_LOST_PHOTOS:
        return f"converting cost {100 * accuracy:.1f} points of accuracy ({photos} photos)"
    return None


def _score_file(name: str, path: Path, photos: list[Path]) -> Score:
    """Through the code that a station runs."""
    with hushed():  # the runtime announces its delegate
        model = Model(path)
    images = progress(_read(photos, model.width, model.height), f"Scoring {name}", len(photos))
    predicted = _classes((model.judge(image).label for image in images), model.info.labels)
    image = next(_read(photos[:1], model.width, model.height))
    seconds = []
    for _ in range(TIMED_RUNS):
        started = time.perf_counter()
        model.logits(image)
        seconds.append(time.perf_counter() - started)
    return Score(name, path.stat().st_size, 1000 * statistics.median(seconds), predicted)


def _classes(labels: Iterable[str], known: tuple[str, ...]) -> Classes:
    return np.array([known.index(label) for label in labels], np.intp)


def _read(photos: list[Path], width: int, height: int) -> Iterator[Pixels]:
    def read(path: Path) -> Pixels:
        try:
            return resize(read_image(path, decode_side(width, height)), width, height)
        except CorruptImageError as error:
            raise HazewatchError(
                f"{path} was part of training, but {error}; restore it, or train again"
            ) from error

    return map_in_order(read, photos)
