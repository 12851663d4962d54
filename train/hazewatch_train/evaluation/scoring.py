"""Running a model of any kind over photos, as a station would decode them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax

from hazewatch.errors import CorruptImageError, HazewatchError
from hazewatch.hush import hushed
from hazewatch.images import Pixels
from hazewatch.model import Model
from hazewatch.model_file import HAZE_LABELS
from hazewatch_train.dataset.loading import decode_photos
from hazewatch_train.messages import start_keras
from hazewatch_train.saved.options import Description, is_tflite
from hazewatch_train.scores import Classes

if TYPE_CHECKING:
    from hazewatch_train.saved.opening import Network


class Scorer(NamedTuple):
    name: str
    labels: tuple[str, ...]
    width: int
    height: int
    probabilities: Callable[[Iterable[Pixels]], Iterable[ArrayLike]]  # one for each label, for each picture
    network: "Network | None" = None

    @property
    def described(self) -> bool:
        return bool(self.network and self.network.described)


class Scored(NamedTuple):
    """A row for each photo that could be read."""

    probabilities: NDArray[np.float64]
    predicted: Classes
    unreadable: dict[Path, str]

    @property
    def confidence(self) -> NDArray[np.float64]:
        return np.asarray(self.probabilities.max(1))


def open_scorer(name: str, file: Path, given: Description) -> Scorer:
    if is_tflite(file):
        with hushed():  # the runtime announces its delegate
            model = Model(file)
        return Scorer(
            name,
            model.info.labels,
            model.width,
            model.height,
            lambda images: map(model.probabilities, images),
        )
    start_keras()
    from hazewatch_train.saved.opening import open_network

    return keras_scorer(name, open_network(file, given))


def keras_scorer(name: str, network: "Network") -> Scorer:
    from hazewatch_train.batches import predict

    def probabilities(images: Iterable[Pixels]) -> Iterator[ArrayLike]:
        for logits in predict(network.model, images):
            if not np.isfinite(logits).all():
                raise HazewatchError(f"the output of {name} is not a number; train it again")
            yield softmax(np.array([0, *logits] if len(logits) == 1 else logits, np.float64))

    height, width = network.model.input_shape[1:3]
    return Scorer(name, network.labels, width, height, probabilities, network)


def score_photos(scorer: Scorer, paths: Sequence[Path]) -> Scored:
    unreadable = {}

    def readable() -> Iterator[Pixels]:
        for path, result in zip(paths, decode_photos(paths, scorer.width, scorer.height), strict=True):
            if isinstance(result, CorruptImageError):
                unreadable[path] = str(result)
            else:
                yield result[0]

    table = np.array(list(scorer.probabilities(readable())), np.float64).reshape(-1, len(scorer.labels))
    # An int8 logit is often exactly 0, which a station calls hazy.
    predicted = table[:, 1] >= table[:, 0] if scorer.labels == HAZE_LABELS else table.argmax(1)
    return Scored(table, np.asarray(predicted, np.intp), unreadable)
