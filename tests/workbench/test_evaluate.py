import csv
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from hazewatch.errors import HazewatchError
from hazewatch.images import read_image
from hazewatch.model import Model
from hazewatch.starter import starter_photos
from hazewatch_train.evaluation.figures import balanced_interval, figures_of, wilson_interval
from hazewatch_train.evaluation.scoring import Scored

OUT = Path("build/evaluation")
DESCRIBED = ("--labels", "hazy,clean", "--scaling", "0..1")


def figures():
    return json.loads((OUT / "figures.json").read_bytes())


def test_figures_of_a_worked_example():
    second = np.array([0.05, 0.05, 0.25, 0.75, 0.95, 0.25])
    scored = Scored(np.column_stack([1 - second, second]), (second > 0.5).astype(np.intp), {})
    result = figures_of(np.array([0, 0, 0, 0, 1, 1]), scored, ("a", "b"))
    assert result["confusion"] == [[3, 1], [1, 1]]
    assert (result["balanced_accuracy"], result["accuracy"]) == (0.625, 0.6667)
    assert [result["classes"]["b"][key] for key in ("recall", "precision", "f1")] == [0.5, 0.5, 0.5]
    assert result["calibration_error"] == pytest.approx((0.05 + 0.75 - 1 / 3) / 2)
    assert wilson_interval(10, 10) == pytest.approx((0.7225, 1), abs=1e-4)


@pytest.mark.parametrize(("sizes", "recalls"), [((200, 15), (0.9, 0.6)), ((30, 30, 30), (0.97, 0.9, 0.99))])
def test_the_interval_holds_the_truth_19_times_in_20(sizes, recalls):
    rng, truth = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    draws = (np.where(rng.random(len(truth)) < np.array(recalls)[truth], truth, -1) for _ in range(600))
    held = [low <= np.mean(recalls) <= high for low, high in (balanced_interval(truth, d) for d in draws)]
    assert 0.92 <= np.mean(held) <= 0.99


def test_a_tflite_file_is_judged_as_on_a_station_without_tensorflow(hazewatch, tmp_path):
    photos = tmp_path / "photos" / "无雾霾"
    photos.mkdir(parents=True)
    for photo in starter_photos()[:3]:
        shutil.copy(photo, photos / f"={photo.name}")
    (photos / "cut.jpg").write_bytes(starter_photos()[0].read_bytes()[:900])
    for name in ("tensorflow", "keras", "jax"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported')")
    done = hazewatch(
        "evaluate", "--data", "photos", cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}
    )
    assert done.returncode == 0, done.stderr
    assert "cut.jpg" in done.stderr
    assert "no photos of hazy" in done.stdout
    rows = list(csv.DictReader((tmp_path / OUT / "verdicts.csv").read_text().splitlines()))
    verdicts = [Model().judge(read_image(photo)) for photo in starter_photos()[:3]]
    assert [(row["label"], float(row["confidence"])) for row in rows] == [v[1:3] for v in verdicts]


def test_models_are_compared_on_every_photo(command, tutorial_h5, red_is_hazy, tinted, tmp_path):
    photos = shutil.copytree(red_is_hazy, tmp_path / "photos")
    tinted(photos / "clear", 0, 3, seed=1)  # mislabelled
    printed = command("evaluate", tutorial_h5, "shipped", "--data", photos, *DESCRIBED).out
    models = figures()["models"]
    assert models["tutorial.h5"]["confusion"] == [[30, 3], [0, 30]]
    assert models["shipped"]["images"] == 63
    assert printed.count("best") == 1
    assert all(read_image(OUT / name).std() > 10 for name in ("summary.png", "mistakes.png"))


def test_a_run_is_scored_on_its_own_test_split(command, chinese_run):
    command("evaluate", chinese_run)
    tested = json.loads((chinese_run / "results.json").read_bytes())["test"]
    assert figures()["models"]["run"]["confusion"] == tested["confusion"]
    printed = command("evaluate", chinese_run / "model.h5", "--data", chinese_run.parent / "photos").out
    assert figures()["models"]["model.h5"]["images"] == 60
    assert "on the 9 of test" in printed
    assert "flatter" in printed


def test_mistakes_name_their_cause(command, chinese_run, red_is_hazy, tmp_path):
    for arguments, cause in [
        ([], "--data"),
        ([red_is_hazy], "write --data"),
        (["none.h5", "--data", red_is_hazy], "does not exist"),
        (["--data", tmp_path], "no class folder"),
        (["--data", chinese_run.parent / "photos"], "knows only clean, hazy"),
        (["--data", red_is_hazy, "--split", "val"], "no validation split"),
        (["--data", red_is_hazy, *DESCRIBED], "its own labels"),
        (["--data", red_is_hazy, "--labels", "cat,Cat"], "different names"),
        ([chinese_run, "shipped"], "one at a time"),
    ]:
        with pytest.raises(HazewatchError, match=cause):
            command("evaluate", *arguments)
