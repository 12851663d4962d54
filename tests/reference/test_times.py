from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from hazewatch.archive.exif import exif_time
from hazewatch.archive.times import parse_zone, read_archive, time_in_name, time_taken

NAMES = {
    "20200201T080000.jpg": "2020-02-01T08:00:00",
    "2020-02-01-08-00.jpg": "2020-02-01T08:00:00",
    "cam-20160605060000.jpg": "2016-06-05T06:00:00",
    "site_2023_10_01_120016.jpg": "2023-10-01T12:00:16",
    "EHTW_201503240815.jpg": "2015-03-24T08:15:00",
    "Meetterrein_20151009_0610.jpg": "2015-10-09T06:10:00",
    "cam2001_2020-02-01 08.00.30.png": "2020-02-01T08:00:30",
    "192.168.1.64_01_20200201080030123_TIMING.jpg": "2020-02-01T08:00:30",
    "2020-02-01_08h15m30.jpg": "2020-02-01T08:15:30",
    "Snapshot 2020-02-01 at 01.15.30 PM.png": "2020-02-01T13:15:30",
    "20200201_080000-0100.jpg": "2020-02-01T08:00:00",
    "20200201_0800_amsterdam.jpg": "2020-02-01T08:00:00",
    "20200201_0800_zurich.jpg": "2020-02-01T08:00:00",
    "20200201T080000Z.jpg": "2020-02-01T08:00:00+00:00",
    "20200201_080000_utc.jpg": "2020-02-01T08:00:00+00:00",
    "20200201T080000-0700.jpg": "2020-02-01T08:00:00-07:00",
    "2020-02-01T08:00:00.250+05:30.jpg": "2020-02-01T08:00:00+05:30",
    "1580544000.jpg": "2020-02-01T08:00:00+00:00",
    "cam_1580544000123.jpg": "2020-02-01T08:00:00+00:00",
    "latest.jpg": None,
    "IMG_2041.jpg": None,
    "01-02-2020-08-00.jpg": None,
    "20201345T080000.jpg": None,
}


@pytest.mark.parametrize(("name", "expected"), NAMES.items())
def test_times_in_names(name, expected):
    moment = time_in_name(name)
    assert (moment and moment.isoformat()) == expected


@given(
    st.datetimes(datetime(1995, 1, 1), datetime(2090, 1, 1)),  # noqa: DTZ001
    st.sampled_from(["%Y%m%dT%H%M%S", "%Y-%m-%d-%H-%M-%S", "cam-%Y%m%d%H%M%S", "site_%Y_%m_%d_%H%M%S"]),
)
def test_any_time_is_read_back(moment, form):
    assert time_in_name(f"{moment:{form}}.jpg") == moment.replace(microsecond=0)


def photo(path, taken=None, offset=None):
    exif = Image.Exif()
    exif.get_ifd(0x8769).update({tag: text for tag, text in {0x9003: taken, 0x9011: offset}.items() if text})
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (8, 8)).save(path, exif=exif.tobytes())
    return path


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_times_in_exif(tmp_path, suffix):
    path = photo(tmp_path / f"IMG_1.{suffix}", "2020:02:01 08:00:05", "-03:00")
    assert time_taken(path).isoformat() == "2020-02-01T08:00:05-03:00"


def test_the_name_comes_before_exif_and_exif_before_folders(tmp_path):
    taken = "2001:01:01 01:01:01"
    assert time_taken(photo(tmp_path / "20200201T0800.jpg", taken)).year == 2020
    assert time_taken(photo(tmp_path / "2020/02/01/0800.jpg", taken)).year == 2001
    assert time_taken(photo(tmp_path / "2020-02-01/080005-main.jpg")).isoformat() == "2020-02-01T08:00:05"


def test_damaged_exif_never_raises(tmp_path):
    path = photo(tmp_path / "a.jpg", "2020:02:01 08:00:05")
    content = path.read_bytes()
    for position in range(120):
        for damaged in (content[:position], content[:position] + b"\xff" + content[position + 1 :]):
            path.write_bytes(damaged)
            assert isinstance(exif_time(path), str)


def test_an_archive_is_in_time_order_across_forms_and_a_change_of_the_clocks(tmp_path):
    names = ["b-2024-03-31-01-30.jpg", "z/20240331T0100Z.jpg", "a-2024-03-31-03-30.jpg", "1711850400.jpg"]
    paths = [str(photo(tmp_path / name)) for name in names]
    start = datetime(2024, 3, 31, 0, 30, tzinfo=UTC).timestamp()
    expected = [(start + 1800 * n, path) for n, path in enumerate(paths)]
    assert read_archive(tmp_path, parse_zone("Europe/Rome")).frames == expected
