"""A recipe is data: everything that the one trainer needs to know. See docs/recipes.md."""

import dataclasses
import math
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from hazewatch.errors import HazewatchError

FORMAT = 1
BUILT_IN = Path(__file__).parent / "recipes"
NORMALIZATIONS = ("0..1", "-1..1", "imagenet", "dataset", "per-image", "none")
MAX_FILE_BYTES = 2**16


class Rule(NamedTuple):
    expected: str
    allows: Callable[[Any], bool]


def _whole(low: int, high: int) -> Rule:
    return Rule(f"a whole number from {low} to {high}", lambda v: type(v) is int and low <= v <= high)


def _number(low: float, high: float) -> Rule:
    return Rule(f"a number from {low:g} to {high:g}", lambda v: type(v) in (int, float) and low <= v <= high)


def _one_of(*choices: str) -> Rule:
    return Rule(f"one of {', '.join(choices)}", lambda v: v in choices)


def _list_of(item: Rule, least: int = 1) -> Rule:
    return Rule(
        f"a list, each item {item.expected}",
        lambda v: isinstance(v, tuple) and least <= len(v) <= 64 and all(map(item.allows, v)),
    )


FLAG = Rule("true or false", lambda v: isinstance(v, bool))
WIDTH = _whole(1, 16384)
BLOCK = Rule(f"{WIDTH.expected}, or a list of them", lambda v: WIDTH.allows(v) or _list_of(WIDTH).allows(v))
NORMALIZATION = Rule(
    f"one of {', '.join(NORMALIZATIONS)}, or FILE.py:FUNCTION",
    lambda v: v in NORMALIZATIONS or (isinstance(v, str) and ".py:" in v),
)


def _field(default: Any, rule: Rule) -> Any:
    return dataclasses.field(default=default, metadata={"rule": rule})


@dataclass(frozen=True)
class Recipe:
    name: str = "custom"

    network: str = _field("convnet", _one_of("convnet", "mobilenet", "vgg16"))
    weights: str = _field("random", _one_of("random", "imagenet", "shipped"))
    frozen: bool = _field(False, FLAG)
    size: int = _field(150, _whole(8, 1024))
    grey: bool = _field(False, FLAG)
    normalization: str = _field("0..1", NORMALIZATION)

    blocks: int = _field(8, _whole(1, 12))  # of a mobilenet
    batch_norm: str = _field("auto", _one_of("auto", "trained", "frozen"))
    # A convnet has a block for each item of `filters`. The other lists repeat their last item.
    filters: tuple[int | tuple[int, ...], ...] = _field((32, 64, 128, 128), _list_of(BLOCK))
    kernels: tuple[int, ...] = _field((3,), _list_of(_whole(1, 15)))
    strides: tuple[int, ...] = _field((1,), _list_of(_whole(1, 8)))
    padding: tuple[str, ...] = _field(("valid",), _list_of(_one_of("valid", "same")))
    pooling: str = _field("max", _one_of("max", "average"))
    pool_size: int = _field(2, _whole(2, 4))
    activation: str = _field("relu", _one_of("relu", "relu6", "tanh"))
    dropout: float = _field(0.0, _number(0, 0.95))
    dense: tuple[int, ...] = _field((), _list_of(WIDTH, least=0))
    dense_dropout: float = _field(0.0, _number(0, 0.95))

    rotation: float = _field(0.0, _number(0, 180))
    shift: float = _field(0.0, _number(0, 0.9))
    zoom: float = _field(0.0, _number(0, 0.9))
    shear: float = _field(0.0, _number(0, 60))
    horizontal_flip: bool = _field(False, FLAG)
    vertical_flip: bool = _field(False, FLAG)
    fill: str = _field("nearest", _one_of("nearest", "reflect", "constant"))
    brightness: float = _field(0.0, _number(0, 0.9))
    contrast: float = _field(0.0, _number(0, 0.9))
    saturation: float = _field(0.0, _number(0, 1))
    tint: float = _field(0.0, _number(0, 0.5))
    blur: float = _field(0.0, _number(0, 10))

    optimizer: str = _field("adam", _one_of("adam", "adamw", "rmsprop", "sgd"))
    learning_rate: float = _field(1e-3, _number(1e-8, 10))
    weight_decay: float = _field(0.0, _number(0, 1))
    schedule: str = _field("constant", _one_of("constant", "cosine"))
    label_smoothing: float = _field(0.0, _number(0, 0.5))
    batch_size: int = _field(32, _whole(1, 4096))
    epochs: int = _field(10, _whole(1, 100_000))
    steps_per_epoch: int = _field(0, _whole(0, 10**7))  # 0 for one pass over the photos
    min_steps: int = _field(1, _whole(1, 10**7))  # of such a pass
    precision: str = _field("auto", _one_of("auto", "float32", "mixed_float16", "mixed_bfloat16"))
    seed: int = _field(0, _whole(0, 2**31 - 1))

    def changed(self, changes: Mapping[str, Any]) -> "Recipe":
        """A copy with other values, each of them checked."""
        rules = {field.name: field.metadata["rule"] for field in dataclasses.fields(self) if field.metadata}
        checked = {}
        for typed, value in changes.items():
            key = typed.strip().lower().replace("-", "_")
            if key not in rules:
                hint = "".join(f"did you mean `{near}`? " for near in get_close_matches(key, rules, 1))
                raise HazewatchError(f"a recipe has no field {typed!r}; {hint}docs/recipes.md lists them")
            wants_list = isinstance(getattr(self, key), tuple)
            checked[key] = _tidy([value] if wants_list and not isinstance(value, list | tuple) else value)
            if not rules[key].allows(checked[key]):
                raise HazewatchError(f"`{key}` must be {rules[key].expected}; got {value!r}")
        return dataclasses.replace(self, **checked)

    def fields(self) -> dict[str, Any]:
        """What a recipe file needs to give this recipe."""
        return {key: value for key, value in dataclasses.asdict(self).items() if key != "name"}

    def steps(self, photos: int) -> int:
        """The length of an epoch."""
        return self.steps_per_epoch or max(self.min_steps, math.ceil(photos / self.batch_size))


def recipe_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def load_recipe(source: str, overrides: Iterable[str] = ()) -> Recipe:
    """Read a built-in recipe or a file, then apply each `FIELD=VALUE`."""
    recipe = _read(source, Path(), ())
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals:
            raise HazewatchError(f"--set takes FIELD=VALUE, such as learning_rate=1e-3; got {override!r}")
        recipe = _anchored(recipe.changed({key: _parse_value(text.strip())}), Path())
    sources = {"convnet": ("random",), "vgg16": ("random", "imagenet")}.get(recipe.network)
    if sources and recipe.weights not in sources:
        raise HazewatchError(
            f"a {recipe.network} has no {recipe.weights} weights; set weights to {' or '.join(sources)}"
        )
    return recipe


def write_recipe(recipe: Recipe, path: Path) -> None:
    """Write every field, so that the file means the same when the defaults change."""
    import tomli_w

    path.write_text(tomli_w.dumps({"format": FORMAT, **recipe.fields()}), encoding="utf-8")


def _read(source: str, folder: Path, children: tuple[Path, ...]) -> Recipe:
    name = source.lower().replace("_", "-")
    path = (BUILT_IN / f"{name}.toml" if name in recipe_names() else folder / source).resolve()
    if not path.is_file():
        raise HazewatchError(f"{source!r} is no recipe file, nor one of {', '.join(recipe_names())}")
    if path in children:
        raise HazewatchError(f"the recipe {path} is its own `base`; name another")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise HazewatchError(f"{path} is too large for a recipe; give a TOML file of under 64 KiB")
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise HazewatchError(f"the recipe {path} is not TOML in UTF-8: {error}") from error
    if not fields:
        raise HazewatchError(f'the recipe {path} sets nothing; start it with a line such as base = "haze"')
    if fields.pop("format", FORMAT) != FORMAT:
        raise HazewatchError(f"the recipe {path} is not of format {FORMAT}; it needs a newer hazewatch")
    base = _read(str(fields.pop("base")), path.parent, (*children, path)) if "base" in fields else Recipe()
    try:
        return _anchored(dataclasses.replace(base, name=path.stem).changed(fields), path.parent)
    except HazewatchError as error:
        raise HazewatchError(f"{path}: {error}") from error


def _anchored(recipe: Recipe, folder: Path) -> Recipe:
    """A function's file is found from where it was named."""
    if recipe.normalization in NORMALIZATIONS:
        return recipe
    return dataclasses.replace(recipe, normalization=str(folder.resolve() / recipe.normalization))


def _parse_value(text: str) -> Any:
    """As in TOML, but words need no quotes and lists no brackets."""
    for spelling in (text, text.lower(), f"0{text}", f"[{text}]"):
        try:
            return tomllib.loads(f"value = {spelling}")["value"]
        except (ValueError, RecursionError):
            continue
    return text


def _tidy(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(map(_tidy, value))
    return value.strip().lower() if isinstance(value, str) and ".py:" not in value else value
