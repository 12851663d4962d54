from collections import Counter

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hazewatch.errors import HazewatchError
from hazewatch.images import decode, read_image, resize
from hazewatch.starter import add_haze, starter_photos
from hazewatch_train.dataset import copies
from hazewatch_train.dataset.layout import Photo, read_layout
from hazewatch_train.dataset.loading import load_dataset
from hazewatch_train.dataset.names import labels_of
from hazewatch_train.dataset.splits import fill_splits
from hazewatch_train.dataset.starter import data_folder
from photo_sets import blotches, save, write_set


def counts(dataset):
    return [np.bincount(split.classes).tolist() for split in dataset.splits.values()]


def places(dataset):
    return {name: split for split, photos in dataset.splits.items() for name in photos.names}


@pytest.mark.parametrize(
    "names",
    [("clear", "haze"), ("GT", "Hazy"), ("no_haze", "FOG"), ("无雾霾", "有雾霾"), ("Haze-Free", "smog")],
)
def test_usual_words_make_a_haze_model(names):
    assert list(labels_of(list(names)).values()) == ["clean", "hazy"]


@pytest.mark.parametrize(
    "names", [("unclear", "hazel"), ("fog", "smog"), ("clear", "fog", "rain"), ("nuclear", "frog")]
)
def test_other_words_make_a_plain_classifier(names):
    assert list(labels_of(list(names)).values()) == list(names)


@pytest.mark.parametrize(
    "pattern",
    ["{split}/{label}", "{label}/{split}", "archive/data/{split}/{label}", "{split}/{split}/{label}/more"],
)
@pytest.mark.parametrize("splits", [("train", "val", "test"), ("Training_Set", "VALID", "test set")])
def test_layouts_and_spellings(tmp_path, pattern, splits):
    folders = {pattern.format(split=split, label=label): 1 for split in splits for label in ("a", "b")}
    layout = read_layout(write_set(tmp_path, folders))
    assert sorted((photo.split, photo.label) for photo in layout.photos) == [
        (split, label) for split in ("test", "train", "validation") for label in ("a", "b")
    ]


def test_a_class_may_change_case_between_splits(tmp_path):
    write_set(tmp_path, {"train/Cats": 5, "train/Dogs": 5, "test/cats": 2, "test/DOGS": 2})
    dataset = load_dataset(tmp_path, 8)
    assert dataset.labels == ("Cats", "Dogs")
    assert counts(dataset) == [[4, 4], [1, 1], [2, 2]]


def test_missing_splits_are_stratified_and_seeded(tmp_path):
    write_set(tmp_path, {"a": 100, "b": 20, "c": 3})
    dataset = load_dataset(tmp_path, 8)
    assert counts(dataset) == [[70, 14, 1], [15, 3, 1], [15, 3, 1]]
    assert places(load_dataset(tmp_path, 16)) == places(dataset)
    assert places(load_dataset(tmp_path, 8, seed=1)) != places(dataset)


def test_the_store_holds_what_a_station_would_see(tmp_path):
    split = load_dataset(write_set(tmp_path, {"a": 6, "b": 6}), 20).train
    for name, image in zip(split.names, split.images(), strict=True):
        assert np.array_equal(image, resize(read_image(tmp_path / name), 20, 20))


def test_bad_files_are_named_and_clutter_is_not(tmp_path, capsys):
    write_set(tmp_path, {"clear": 5, "fog": 3, "smog": 3, ".ipynb_checkpoints": 1})
    for name in (".DS_Store", "Thumbs.db", "._0.png", "notes.txt", "broken.jpg"):
        (tmp_path / "fog" / name).write_bytes(b"junk")
    save(tmp_path / "loose.png", blotches(99))
    assert counts(load_dataset(tmp_path, 8)) == [[3, 4], [1, 1], [1, 1]]
    said = capsys.readouterr().err
    assert said.count("Skipped") == 1
    assert "broken.jpg" in said and "loose.png" in said and "fog, smog -> hazy" in said


def test_real_photos_group_with_their_copies_only():
    prints = []
    for path in starter_photos():
        photo = read_image(path)
        resaved = decode(cv2.imencode(".jpg", photo[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 30])[1].tobytes())
        versions = [photo, resaved, resize(photo, 200, 150), photo[:, ::-1], photo[6:-6, 8:-8], photo // 2]
        prints += [copies.fingerprint(np.ascontiguousarray(version)) for version in versions]
    groups = copies.copy_groups(prints).reshape(-1, 6)
    assert (groups == groups[:, :1]).all()
    assert len(set(groups[:, 0])) == len(groups)


def test_copies_are_found_across_blocks(monkeypatch):
    monkeypatch.setattr(copies, "BLOCK", 4)
    groups = copies.copy_groups([copies.fingerprint(blotches(n % 7) + n // 7) for n in range(21)])
    assert groups.tolist() == groups[:7].tolist() * 3
    assert len(set(groups)) == 7


def test_near_copies_stay_on_one_side(tmp_path):
    for number in range(40):
        image = blotches(number)
        save(tmp_path / "ab"[number % 2] / f"{number}.png", image)
        save(tmp_path / "ab"[number % 2] / f"{number}.jpg", resize(image[:, ::-1], 50, 40))
    place = places(load_dataset(tmp_path, 8))
    assert all(place[name] == place[name.replace(".jpg", ".png")] for name in place)
    assert Counter(place.values()) == {"train": 56, "validation": 12, "test": 12}


def test_a_training_copy_of_a_test_photo_is_left_out(tmp_path, capsys):
    write_set(tmp_path, {"train/a": 8, "train/b": 8, "test/a": 2, "test/b": 2})
    save(tmp_path / "train/a/leak.jpg", read_image(tmp_path / "test/a/0.png"))
    place = places(load_dataset(tmp_path, 8))
    assert "train/a/leak.jpg" not in place and place["test/a/0.png"] == "test"
    assert "leak.jpg" in capsys.readouterr().err


def test_a_fixed_cameras_frames_split_by_day(tmp_path):
    rng = np.random.default_rng(0)
    for day in range(1, 11):
        for hour in range(10, 14):
            frame = blotches(0) + rng.integers(0, 9, (64, 64, 3), np.uint8)
            name = f"ridge--main--202601{day:02}T{hour}0000Z{'-1' * (hour == 13)}.jpg"
            save(tmp_path / ("clean", "hazy")[hour % 2] / name, frame)
    place = places(load_dataset(tmp_path, 8))
    days = {(name.partition("/")[2].partition("T")[0], split) for name, split in place.items()}
    assert len(days) == 10
    assert {split for _, split in days} == {"train", "validation", "test"}


@given(st.lists(st.lists(st.integers(1, 6), min_size=3, max_size=12), min_size=2, max_size=4), st.integers())
def test_every_class_reaches_every_split_and_no_group_is_torn(classes, seed):
    photos, prints = [], []
    for label, sizes in enumerate(classes):
        for group, size in enumerate(sizes):
            photos += [Photo(f"{label}/{group}-{n}", str(label), None) for n in range(size)]
            prints += [copies.Fingerprint(bytes([label, group]), np.zeros((2, 2), np.float32))] * size
    splits, _ = fill_splits(photos, prints, seed)
    assert len({(photo.label, split) for photo, split in zip(photos, splits, strict=True)}) == 3 * len(
        classes
    )
    assert len({(mark.digest, split) for mark, split in zip(prints, splits, strict=True)}) == sum(
        map(len, classes)
    )


@pytest.mark.parametrize(
    ("folders", "message"),
    [
        ({}, "no class folder"),
        ({"a": 5}, "only the class 'a'"),
        ({"a": 5, "b": 2}, "'b' has too few different photos"),
        ({"train/a": 5, "train/b": 5, "test/a": 1, "test/c": 1}, "'c' has no training photos"),
    ],
)
def test_unusable_folders_are_explained(tmp_path, folders, message):
    with pytest.raises(HazewatchError, match=message):
        load_dataset(write_set(tmp_path, folders), 8)


def test_the_starter_set_is_small_credited_and_always_the_same():
    assert sum(path.stat().st_size for path in starter_photos()) < 1_000_000
    credits = (starter_photos()[0].parent / "CREDITS.md").read_text(encoding="utf-8")
    assert all(path.name in credits for path in starter_photos())
    digests = set()
    for _ in range(2):
        with data_folder(None) as folder:
            digests.add(load_dataset(folder, 8).digest)
        assert not folder.exists()
    assert len(digests) == 1


def test_haze_takes_contrast_away_by_degrees():
    photo = read_image(starter_photos()[0])
    veiled = [add_haze(photo, density, np.random.default_rng(0)) for density in (0, 0.2, 0.5, 1)]
    assert np.array_equal(veiled[0], photo)
    detail = [np.abs(np.diff(image.astype(int), axis=1)).mean() for image in veiled]
    assert detail == sorted(detail, reverse=True)
