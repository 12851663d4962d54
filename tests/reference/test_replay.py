import csv
import io
from datetime import timedelta

import cv2
import pytest

from hazewatch.images import read_image
from hazewatch.log import read_readings
from hazewatch.model import Model
from hazewatch.reading import COLUMNS
from scenes import CLEAR, FOG, Scene, jpeg
from watching import START, Watcher

# Long enough for a reference whatever the shipped network makes of a drawn scene.
DAYS = 34


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder, scene = tmp_path_factory.mktemp("archive"), Scene(seed=1)
    for day in range(DAYS + 1):
        name = f"{'ba'[day % 2]}-{START + timedelta(days=day, hours=12):%Y%m%d%H%M%S}.jpg"
        (folder / name).write_bytes(jpeg(scene.frame(FOG if day == DAYS else CLEAR)))
    return folder


@pytest.fixture
def station(tmp_path):
    """Its live picture is larger than the archive's."""
    (tmp_path / "live.jpg").write_bytes(jpeg(cv2.resize(Scene(seed=1).frame(), (480, 360))))
    path = tmp_path / "station.toml"
    path.write_text('name = "ridge"\n[[camera]]\nname = "main"\nsource = "live.jpg"\n')
    return path


def rows(done):
    assert done.returncode == 0, done.stderr
    return list(csv.DictReader(io.StringIO(done.stdout)))


def stored(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_replay_gives_what_a_live_station_would_have(hazewatch, archive, tmp_path):
    done = hazewatch("replay", archive, "--timezone", "UTC")
    replayed = rows(done)
    assert tuple(replayed[0]) == ("file", *COLUMNS) and not done.stderr
    assert [row["time"] for row in replayed] == sorted(row["time"] for row in replayed)
    assert [(row["basis"], row["label"]) for row in replayed[-2:]] == [("site", "clean"), ("site", "hazy")]
    frames = (read_image(row["file"]) for row in replayed)
    live = Watcher(Model(), tmp_path).days(DAYS + 1, frames.__next__, hours=[12])
    assert [(v.haze_index, v.basis) for v in live] == [(float(r["haze_index"]), r["basis"]) for r in replayed]


def test_the_zone_and_the_position_decide_what_is_night(hazewatch, archive):
    replayed = rows(hazewatch("replay", archive, "--timezone=+12:00", "--latitude", 10, "--longitude", -5))
    assert replayed[0]["time"] == "2024-03-01T00:00:00Z" and {row["status"] for row in replayed} == {"dark"}


def test_a_cut_frame_is_a_row_and_a_stray_picture_is_named(hazewatch, tmp_path):
    whole = jpeg(Scene().frame())
    for name, content in {"1700000000.jpg": whole[:900], "1700000300.jpg": whole, "logo.jpg": whole}.items():
        (tmp_path / name).write_bytes(content)
    done = hazewatch("replay", tmp_path)
    assert [row["status"] for row in rows(done)] == ["corrupt", "ok"] and "logo.jpg" in done.stderr


def test_a_station_with_an_archive_is_right_from_its_first_reading(hazewatch, archive, station):
    replay, data = ("replay", archive, "--timezone", "UTC", "--config", station), station.parent / "data"
    assert {(row["station"], row["camera"]) for row in rows(hazewatch(*replay))} == {("ridge", "main")}
    assert not data.exists()

    rows(hazewatch(*replay, "--write"))
    first = stored(data)
    assert f"0 of {DAYS + 1} rows" in hazewatch(*replay, "--write").stderr and stored(data) == first

    assert hazewatch("capture", "--config", station).returncode == 0
    *replayed, live = read_readings(data)
    assert len(replayed) == DAYS + 1 and all(row.run.startswith("replay-") for row in replayed)
    assert (live.basis, live.label) == ("site", "clean")
    with_live = stored(data)
    assert "keeps its reference" in hazewatch(*replay, "--write").stderr and stored(data) == with_live

    assert "afresh" in hazewatch("reset", "--config", station).stdout
    (station.parent / "live.jpg").write_bytes(jpeg(Scene(seed=1).frame()))
    assert hazewatch("capture", "--config", station).returncode == 0
    *kept, after_reset = read_readings(data)
    assert kept == [*replayed, live] and after_reset.basis == "model"


def test_a_live_row_is_neither_altered_nor_doubled(hazewatch, station, tmp_path):
    assert hazewatch("capture", "--config", station).returncode == 0
    (live,) = read_readings(tmp_path / "data")
    (tmp_path / "old").mkdir()
    for name in (live.time, f"{live.time[:8]}01T00:00:01Z"):
        (tmp_path / "old" / f"{name}.jpg").write_bytes(jpeg(Scene().frame(FOG)))
    rows(hazewatch("replay", tmp_path / "old", "--config", station, "--write"))
    first, added = read_readings(tmp_path / "data")
    assert first == live and added.time.endswith("01T00:00:01Z")


def test_the_cameras_crop_is_used(hazewatch, station, tmp_path):
    frame = Scene().frame()
    frame[:, :100] = 0
    (tmp_path / "old").mkdir()
    (tmp_path / "old/1700000000.jpg").write_bytes(jpeg(frame))
    with station.open("a") as file:
        file.write('[[camera]]\nname = "wall"\nsource = "live.jpg"\ncrop = [0, 0, 0.25, 1]\n')
    replay = ("replay", tmp_path / "old", "--config", station)
    assert [rows(hazewatch(*replay, "--camera", name))[0]["status"] for name in ("main", "wall")] == [
        "ok",
        "dark",
    ]
    for command in (replay, ("reset", "--config", station)):
        assert "--camera with one of: main, wall" in hazewatch(*command).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "add --timezone"),
        (("--timezone", "Europe/Roma"), "is not known"),
        (("--timezone", "UTC", "--latitude", 45), "both"),
        (("--timezone", "UTC", "--latitude", 145, "--longitude", 9), "-90 to 90"),
        (("--timezone", "UTC", "--write"), "--config"),
        (("--timezone", "UTC", "--model", "none.tflite"), "none.tflite"),
    ],
)
def test_a_mistake_gets_one_line(hazewatch, archive, options, cause):
    done = hazewatch("replay", archive, *options)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1) and cause in done.stderr


def test_a_folder_without_timed_pictures(hazewatch, tmp_path):
    assert "not a folder" in hazewatch("replay", tmp_path / "none").stderr
    assert "no pictures" in hazewatch("replay", tmp_path).stderr
    (tmp_path / "a.jpg").write_bytes(jpeg(Scene().frame()))
    assert "year first" in hazewatch("replay", tmp_path).stderr
