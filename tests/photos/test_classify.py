import csv
import io
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hazewatch import Classifier
from hazewatch.cli import COMMANDS
from hazewatch.csv_text import csv_line
from hazewatch.errors import ModelError
from hazewatch.model_file import SHIPPED_MODEL, ModelInfo, pack_model, read_model_file
from hazewatch.starter import starter_photos
from hazewatch.verdict import haze_verdict


def rows(done):
    return {row["file"]: row for row in csv.DictReader(io.StringIO(done.stdout))}


def test_a_folder_is_searched_and_bad_files_do_not_stop_it(tmp_path, hazewatch):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "loop").symlink_to(tmp_path)
    good = ["=1+1.jpg", "deep/晴天.png", "no-suffix", "UPPER.JPG"]
    for name in [*good, "._resource.jpg"]:
        shutil.copy(starter_photos()[0], tmp_path / name)
    for name, content in {"empty.jpg": "", "page.jpg": "<html>", "Thumbs.db": "x", "notes.txt": "x"}.items():
        (tmp_path / name).write_text(content)
    done = hazewatch("classify", ".", cwd=tmp_path)
    assert done.stdout.startswith("file,status,label,confidence,haze_index")
    assert {name: row["label"] or row["status"] for name, row in rows(done).items()} == {
        **dict.fromkeys(["'=1+1.jpg", *good[1:]], "clean"),
        **dict.fromkeys(["empty.jpg", "page.jpg"], "corrupt"),
    }
    assert done.returncode == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["classify", "absent.jpg"], "does not exist"),
        (["classify", "."], "no photos"),
        (["classify", ".", "--model", "absent.tflite"], "cannot read the model"),
        (["classify", ".", "--modle", "x"], "unrecognized"),
        (["clasify"], "did you mean `classify`"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, hazewatch, arguments, cause):
    done = hazewatch(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_help_loads_nothing_heavy(command):
    pytest.importorskip(COMMANDS[command][0], reason="only the station is installed")
    arguments = [sys.executable, "-X", "importtime", "-m", "hazewatch", command, "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "argparse" in loaded
    assert not loaded & {"numpy", "cv2", "tensorflow", "keras", "duckdb", "pyinfra"}


def test_the_api_keeps_the_order_of_many_photos():
    photos = [*starter_photos(), b"", *starter_photos()] * 3
    classifier = Classifier()
    assert list(classifier.classify_many(photos)) == [classifier.classify(photo) for photo in photos]


def test_the_api_refuses_an_array_that_it_would_misread():
    with pytest.raises(ValueError, match="uint8 array"):
        Classifier().classify(np.zeros((8, 8, 3)))


def test_one_flipped_bit_in_a_model_is_noticed(tmp_path):
    content = bytearray(SHIPPED_MODEL.read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "model.tflite").write_bytes(content)
    with pytest.raises(ModelError, match="damaged"):
        Classifier(tmp_path / "model.tflite")


def test_a_model_carries_its_labels_threshold_and_origin(tmp_path):
    info = ModelInfo(("猫", "dog\nhazewatch-model "), 0.4, {"recipe": "haze"})
    (tmp_path / "model.tflite").write_bytes(pack_model(b"flatbuffer", info))
    assert read_model_file(tmp_path / "model.tflite").info == info


def test_the_shipped_model_is_a_small_haze_model():
    content, info, _ = read_model_file(SHIPPED_MODEL)
    assert info.judges_haze
    assert not info.origin["starter"]
    assert len(content) < 900_000


@given(st.floats(-1e3, 1e3))
def test_label_and_index_agree(log_odds):
    verdict = haze_verdict(log_odds, "model")
    assert (verdict.label == "hazy") == (verdict.haze_index >= 50)
    assert 0.5 <= verdict.confidence <= 1


@given(st.lists(st.text(), min_size=2))
def test_any_text_makes_one_line_with_no_formula(cells):
    (line,) = csv_line(cells).decode().splitlines()
    (read,) = csv.reader([line])
    assert len(read) == len(cells)
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in read)


@pytest.mark.parametrize(("level", "status"), [(0, "dark"), (128, "blocked")])
def test_a_blank_picture_gets_no_haze_verdict(level, status):
    verdict = Classifier().classify(np.full((90, 120, 3), level, np.uint8))
    assert (verdict.status, verdict.label, verdict.haze_index) == (status, "", None)
