"""The settings that a search chooses among."""

import hashlib
import itertools
import json
import random
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from hazewatch.errors import HazewatchError
from hazewatch_train.recipe import Recipe

MOST_EPOCHS = 15
CLASSIC: dict[str, list[Any]] = {
    # A first block, and one to three further ones.
    "filters": [widths for blocks in (2, 3, 4) for widths in itertools.product((16, 64), repeat=blocks)],
    "dense": [(units,) for units in range(128, 512 + 1, 32)],
}
SIZES = (96, 128, 160, 192)
# Up to here every size is decoded alike, so it finds the same copies and gets the same splits.
LARGEST_VARIED_SIZE = 256
Candidate = dict[str, str]  # each field's value, as JSON


class Space:
    """A recipe, and the values to try for those of its fields that are not `pinned`."""

    def __init__(self, recipe: Recipe, pinned: Collection[str] = ()) -> None:
        self.base = recipe
        self.choices = {
            field: {json.dumps(value): value for value in values}
            for field, values in _choices(recipe).items()
            if field not in pinned
        }
        if not self.choices:
            raise HazewatchError("--set fixes every field that would be searched; use `hazewatch train`")

    def candidates(self) -> list[Candidate]:
        """All of them in a seeded order. The recipe as it stands comes first, if it is one."""
        every = [
            dict(zip(self.choices, texts, strict=True)) for texts in itertools.product(*self.choices.values())
        ]
        random.Random(self.base.seed).shuffle(every)
        own = {field: json.dumps(getattr(self.base, field)) for field in self.choices}
        return sorted(every, key=lambda candidate: candidate != own)

    def candidate(self, values: Mapping[str, Any]) -> Candidate:
        """A trial's values, without Hyperband's own."""
        return {field: values[field] for field in self.choices}

    def recipe(self, values: Mapping[str, Any]) -> Recipe:
        """Values are looked up and never parsed, since they may come over the network."""
        return self.base.changed({field: known[values[field]] for field, known in self.choices.items()})

    def describe(self, values: Mapping[str, Any]) -> str:
        return " ".join(f"{field}={text.replace(' ', '')}" for field, text in self.candidate(values).items())


def digest(*settings: Any) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]


def _choices(recipe: Recipe) -> Mapping[str, Iterable[Any]]:
    if recipe.network == "convnet":
        return CLASSIC
    rates = [float(f"{recipe.learning_rate * factor:.3g}") for factor in (0.25, 0.5, 2, 4)]
    choices: dict[str, list[Any]] = {"learning_rate": rates, "dropout": [0.0, 0.1, 0.3]}
    if recipe.network == "mobilenet":
        choices |= {
            "size": list(SIZES) if recipe.size <= LARGEST_VARIED_SIZE else [],
            "blocks": [max(1, recipe.blocks - fewer) for fewer in (4, 2)],
            "zoom": [0.1, 0.2, 0.35],
            "brightness": [0.1, 0.25, 0.4],
        }
    else:
        choices["dense"] = [(), (10,), (64,), (256,)]
    return {field: sorted({*values, getattr(recipe, field)}) for field, values in choices.items()}
