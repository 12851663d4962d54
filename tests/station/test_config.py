from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hazewatch.config import CAMERA_KEYS, STATION_KEYS, Frames, Mqtt, load_config, parse_config
from hazewatch.errors import HazewatchError
from hazewatch.sun import Place
from hazewatch.view import View

FOLDER = Path("/srv/station")
EXAMPLE = """name = "north-ridge"
latitude = 46.55
longitude = 7.98
data_dir = "data"

[[camera]]
name = "main"
source = "latest.jpg"
rotate = 180
crop = [0, 0.1, 1, 0.8]
"""


def parse(camera=None, **station):
    return parse_config({"name": "a", "camera": [{"source": 0, **(camera or {})}], **station}, FOLDER)


@pytest.mark.parametrize("text", [EXAMPLE, "\ufeff" + EXAMPLE.replace("\n", "\r\n")])
def test_paths_start_at_the_files_folder(tmp_path, text):
    (tmp_path / "s.toml").write_bytes(text.encode())
    config = load_config(tmp_path / "s.toml")
    assert (config.data_dir, config.place, config.model) == (tmp_path / "data", Place(46.55, 7.98), None)
    assert config.cameras[0].source == str(tmp_path / "latest.jpg")
    assert config.cameras[0].view == View(180, (0, 0.1, 1, 0.8))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (0, ("usb", "0", "", "")),
        ("2", ("usb", "2", "", "")),
        ("/dev/v4l/by-id/usb-cam", ("usb", "/dev/v4l/by-id/usb-cam", "", "")),
        ("/dev/shm/latest.jpg", ("file", "/dev/shm/latest.jpg", "", "")),
        ("PiCamera", ("picamera", "", "", "")),
        ("picamera:1", ("picamera", "1", "", "")),
        ("RTSP://me:a@b#c?d@cam:554/1", ("rtsp", "rtsp://cam:554/1", "me", "a@b#c?d")),
        ("http://[::1]:80/shot@2x.jpg", ("http", "http://[::1]:80/shot@2x.jpg", "", "")),
    ],
)
def test_sources(source, expected):
    assert parse({"source": source}).cameras[0][1:5] == expected


@pytest.mark.parametrize(
    ("camera", "station", "words"),
    [
        ({}, {"lattitude": 1}, "did you mean `latitude`"),
        ({}, {"cameras": []}, "did you mean `camera`"),
        ({"timeout": 5}, {}, "camera 1: .*did you mean `timeout_seconds`"),
        ({"latitude": 5}, {}, "above the first"),
        ({}, {"latitude": 46}, "`longitude` is missing"),
        ({}, {"latitude": 146, "longitude": 7}, "-90 to 90.*not 146"),
        ({}, {"latitude": float("nan"), "longitude": 7}, "`latitude` must be"),
        ({"timeout_seconds": "20"}, {}, "without quotes"),
        ({"name": "../up"}, {}, "no slash"),
        ({"rotate": 45}, {}, "0, 90, 180 or 270"),
        ({"crop": [0, 0, 640, 480]}, {}, "shares from 0 to 1"),
        ({"source": "ftp://me:secret@cam/x"}, {}, "`source` must be"),
        ({"source": "rtsp:/me:secret@cam/x"}, {}, "`source` must be"),
        ({"source": "me:secret@cam/x"}, {}, "`source` must be"),
        ({"source": "rtsp://me:secret/x@cam/1"}, {}, "`username` and `password`"),
        ({"source": "rtsp://me:x@secret/y@cam/1"}, {}, "`username` and `password`"),
        ({"password": "secret"}, {}, "`username` is missing"),
        ({}, {"mqtt": {"host": "mqtt://me:secret@broker"}}, "alone"),
    ],
)
def test_a_mistake_is_named_and_no_password_is(camera, station, words):
    with pytest.raises(HazewatchError, match=words) as refusal:
        parse(camera, **station)
    assert "secret" not in str(refusal.value)


def test_cameras_need_names_of_their_own():
    with pytest.raises(HazewatchError, match=r"camera 2: .*different"):
        parse_config({"name": "a", "camera": [{"name": name, "source": 0} for name in "Aa"]}, FOLDER)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (EXAMPLE.encode("utf-16"), "save it as UTF-8"),
        (b"name = ridge", "line 1"),
        (b"a = " + b"[" * 100_000, "not valid TOML"),
        (b"#" * 10**6, "over 256 KiB"),
    ],
    ids=["utf-16", "unquoted", "nested", "huge"],
)
def test_unreadable_files(tmp_path, content, words):
    (tmp_path / "s.toml").write_bytes(content)
    with pytest.raises(HazewatchError, match=words):
        load_config(tmp_path / "s.toml")


@given(st.text(st.characters(min_codepoint=1, codec="utf-8")))
def test_any_password_survives_a_url_and_stays_out_of_repr(password):
    config = parse({"source": f"rtsp://me:{quote(password + 'secret', safe='')}@cam/1"})
    assert config.cameras[0].password == password + "secret"
    assert "secret" not in repr(config)


VALUES = st.recursive(st.booleans() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=5)


def tables(keys):
    return st.dictionaries(st.sampled_from(keys), VALUES, max_size=1)


@given(tables(STATION_KEYS), tables(CAMERA_KEYS), tables(Frames._fields), tables(Mqtt._fields))
def test_any_value_is_accepted_or_refused_in_one_line(station, camera, frames, mqtt):
    values = {
        "name": "a",
        "camera": [{"source": 0, **camera}],
        "frames": frames,
        "mqtt": {"host": "b", **mqtt},
    }
    try:
        assert parse_config(values | station, FOLDER).cameras
    except HazewatchError as error:
        assert "\n" not in str(error)
