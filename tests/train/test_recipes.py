import contextlib
import dataclasses
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hazewatch.errors import HazewatchError
from hazewatch_train.augment import augment
from hazewatch_train.recipe import Recipe, load_recipe, recipe_names, write_recipe
from photo_sets import blotches


@pytest.mark.parametrize("name", recipe_names())
def test_a_written_recipe_reads_back(tmp_path, name):
    write_recipe(load_recipe(name), tmp_path / "mine.toml")
    assert load_recipe(str(tmp_path / "mine.toml")).fields() == load_recipe(name).fields()


def test_a_file_builds_on_its_base_and_overrides_come_last(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('\ufeffbase = "Haze_CNN"\r\nepochs = 7\r\nsize = 64\r\nnormalization = "own.py:f"\r\n')
    recipe = load_recipe(str(path), ["size=32", "Dense=64,32", "grey=True", "optimizer=Adam", "zoom=.1"])
    assert recipe == dataclasses.replace(
        load_recipe("haze-cnn"),
        name="mine",
        epochs=7,
        size=32,
        dense=(64, 32),
        grey=True,
        optimizer="adam",
        zoom=0.1,
        normalization=f"{tmp_path.resolve()}/own.py:f",
    )


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("learning_rat=1", "did you mean `learning_rate`"),
        ("epochs=0", "`epochs` must be a whole number"),
        ("epochs=true", "`epochs` must be a whole number"),
        ("dropout=nan", "`dropout` must be a number"),
        ("filters=[]", "`filters` must be a list"),
        ("normalization=zscore", "per-image"),
        ("weights=imagenet", "a convnet has no imagenet weights"),
        ("epochs", "FIELD=VALUE"),
    ],
)
def test_bad_overrides_are_explained(override, message):
    with pytest.raises(HazewatchError, match=message):
        load_recipe("haze-cnn", [override])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("size = ", "not TOML"),
        ('base = "mine.toml"', "its own `base`"),
        ("format = 2", "newer hazewatch"),
        ("# to do", "sets nothing"),
    ],
)
def test_bad_files_are_explained(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(HazewatchError, match=message):
        load_recipe(str(tmp_path / "mine.toml"))


@given(st.sampled_from(sorted(Recipe().fields())), st.text('[]{},.-="e019 truea', max_size=12))
def test_any_override_is_taken_or_refused_in_one_line(field, text):
    with contextlib.suppress(HazewatchError):
        recipe = load_recipe("haze", [f"{field}={text}"])
        assert recipe.changed(recipe.fields()) == recipe


def test_the_manual_names_every_field_and_recipe():
    manual = (Path(__file__).parents[2] / "docs/recipes.md").read_text(encoding="utf-8")
    assert {*Recipe().fields(), *recipe_names()} <= set(re.findall(r"`([\w-]+)`", manual))


def variants(**changes):
    rng = np.random.default_rng(0)
    return [augment(blotches(0), Recipe().changed(changes), rng) for _ in range(30)]


def test_flips_are_exact_and_only_those_asked_for():
    image = blotches(0)
    assert {each.tobytes() for each in variants()} == {image.tobytes()}
    assert {e.tobytes() for e in variants(horizontal_flip=True)} == {
        image.tobytes(),
        image[:, ::-1].tobytes(),
    }
    assert {e.tobytes() for e in variants(vertical_flip=True)} == {image.tobytes(), image[::-1].tobytes()}


@pytest.mark.parametrize(
    "field", ["rotation", "shift", "zoom", "shear", "brightness", "contrast", "saturation", "tint", "blur"]
)
def test_each_augmentation_changes_the_picture_but_not_its_shape(field):
    changed = variants(**{field: 10 if field in ("rotation", "shear", "blur") else 0.3})
    assert {(each.shape, each.dtype.name) for each in changed} == {((64, 64, 3), "uint8")}
    assert max(np.abs(each.astype(int) - blotches(0)).mean() for each in changed) > 3


def test_a_shift_stays_within_its_range():
    empty = [(each == 0).all(axis=(0, 2)).sum() for each in variants(shift=0.25, fill="constant")]
    assert 12 <= max(empty) <= 16
