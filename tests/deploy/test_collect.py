"""Collecting, with the agent's functions called in place of a link."""

import base64
import json
import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hazewatch.errors import HazewatchError
from hazewatch.log import HEADER, append_readings, read_readings
from hazewatch.reading import Reading
from hazewatch_fleet.agent import logs
from hazewatch_fleet.collect import rows as host_rows
from hazewatch_fleet.collect.classes import lay_out
from hazewatch_fleet.collect.station import collect_station
from hazewatch_fleet.inventory import load_station

CONFIG = """name = "ridge"
latitude = 40
longitude = 116
[[camera]]
source = "rtsp://admin:s3cret@192.0.2.1/"
"""


def row(time="2027-01-05T10:00:00Z", run="r-0000000001", **cells):
    return Reading(time, "ridge", **{"camera": "main", "status": "ok", "label": "clean", "run": run, **cells})


class Pair:
    """A station's data folder, and the host's copy of it."""

    def __init__(self, folder):
        (folder / "ridge.toml").write_text(CONFIG)
        self.root, self.data, self.copy = folder, folder / "pi/data", folder / "collected/ridge"
        self.link = SimpleNamespace(station=load_station(folder / "ridge.toml"), call=self._call)
        self.answers = {}

    def _call(self, function, *arguments, **_):
        answer = self.answers.get(function) or function(str(self.data.parent), *arguments)
        return json.loads(json.dumps(answer))

    def collect(self):
        return collect_station(self.link, self.copy, with_frames=True)[:2]

    def collected(self):
        return list(read_readings(self.copy))

    def add_frame(self, name, **cells):
        (self.data / "frames").mkdir(parents=True, exist_ok=True)
        (self.data / "frames" / name).write_text(name)
        append_readings(self.data, [row(frame=f"frames/{name}", **cells)])


@pytest.fixture
def pair(tmp_path):
    return Pair(tmp_path)


def test_only_new_rows_travel(pair):
    append_readings(pair.data, [row()] * 500)
    assert pair.collect() == (500, 0)
    append_readings(pair.data, [row()])
    batch = logs.new_rows("", str(pair.data), host_rows.CollectedLog(pair.copy).station_marks(), "")
    assert [file["lines"].count("\n") for file in batch["files"]] == [1]
    assert (pair.collect(), pair.collect()) == ((1, 0), (0, 0))
    assert (pair.copy / "readings/2027-01.csv").read_bytes() == (
        pair.data / "readings/2027-01.csv"
    ).read_bytes()


STEPS = ["twin", "row", "old row", "tear", "collect", "interrupt", "reimage", "lose marks", "restore"]


@given(steps=st.lists(st.sampled_from(STEPS), max_size=14))
def test_no_history_doubles_or_drops_a_row(tmp_path_factory, steps):
    pair, written, life = Pair(tmp_path_factory.mktemp("history")), [], 0
    log = pair.data / "readings/2027-01.csv"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("os.fsync", lambda _: None)
        patch.setattr("hazewatch.log.RESERVE_BYTES", 1)
        patch.setattr(logs, "BATCH_BYTES", 100)
        for number, step in enumerate(steps):
            if step in ("twin", "row", "old row"):
                run = f"r-{life:05}{0 if step == 'twin' else number:05}"
                written.append(
                    row(f"{2020 if step == 'old row' else 2027}-01-05T10:00:00Z", run, detail="雾")
                )
                append_readings(pair.data, written[-1:])
            elif step == "tear" and log.exists():
                log.write_bytes(log.read_bytes() + b"2027-01-05T1\0\0\0")
            elif step == "collect":
                pair.collect()
            elif step == "interrupt":  # the rows were stored, and the marks were not
                progress = pair.copy / ".progress.json"
                marks = progress.read_bytes() if progress.exists() else b""
                pair.collect()
                progress.write_bytes(marks)
            elif step == "lose marks":
                (pair.copy / ".progress.json").unlink(missing_ok=True)
            elif step in ("reimage", "restore") and log.exists():
                pair.collect()
                life += 1
                if step == "reimage":
                    shutil.rmtree(pair.data)
                else:
                    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:2]))
        pair.collect()
    assert sorted(pair.collected()) == sorted(written)


def test_a_deleted_copy_comes_back_and_an_edited_one_is_not_doubled(pair):
    append_readings(pair.data, [row()])
    pair.collect()
    copy = pair.copy / "readings/2027-01.csv"
    copy.unlink()
    assert pair.collect() == (1, 0)
    edited = copy.read_bytes().replace(b",", b";")
    copy.write_bytes(edited)
    append_readings(pair.data, [row("2027-02-01T00:00:00Z")])
    with pytest.raises(HazewatchError, match=r"2027-01\.csv was edited"):
        pair.collect()
    assert copy.read_bytes() == edited
    assert (pair.copy / "readings/2027-02.csv").exists()


def test_notes_hold_the_clock_and_no_secret(pair):
    facts = {"running": None, "data_dir": str(pair.data), "now": time.time() - 3600}
    for zone, expected in {"Asia/Shanghai": "Asia/Shanghai", "Europe/London": None, "../../x": None}.items():
        pair.answers[logs.identify] = {**facts, "timezone": zone}
        pair.collect()
        text = (pair.copy / "station.json").read_text()
        assert json.loads(text)["timezone"] == expected
    assert json.loads(text)["clock_offset_seconds"] == pytest.approx(-3600, abs=60)
    assert "s3cret" not in text


def test_nothing_a_station_sends_leaves_its_folder(pair):
    outside = pair.root / "outside.jpg"
    names = [
        "../../outside.jpg",
        "frames/../../../outside.jpg",
        str(outside),
        "station.json",
        "frames/a\0.jpg",
    ]
    pair.answers[logs.frame_names] = [*names, "frames/good.jpg"]
    pair.answers[logs.read_frames] = [base64.b64encode(b"picture").decode()] * 9
    append_readings(
        pair.data, [row(frame="frames/good.jpg", label="../..", camera="../x"), row(frame="../../ridge.toml")]
    )
    before = set(pair.root.rglob("*"))
    assert pair.collect() == (2, 1)
    lay_out([pair.copy], pair.root / "collected/classes")

    file = {"name": "../../../2027-01.csv", "continues": False, "lines": HEADER.decode(), "mark": ""}
    pair.answers[logs.new_rows] = {"files": [file], "more": False}
    with pytest.raises(HazewatchError, match="odd name"):
        pair.collect()
    written = {
        str(path.relative_to(pair.root / "collected")) for path in set(pair.root.rglob("*.*")) - before
    }
    assert written == {
        *(
            "ridge/station.json",
            "ridge/.progress.json",
            "ridge/readings/2027-01.csv",
            "ridge/frames/good.jpg",
        ),
        *("classes/.laid-out", "classes/_____/ridge--___x--20270105T100000Z.jpg"),
    }


def test_laying_out_again_respects_the_users_corrections(pair):
    out = pair.root / "classes"
    for name in "abc":
        pair.add_frame(f"{name}.jpg")
    pair.add_frame("night.jpg", status="dark", label="")
    assert pair.collect() == (4, 4)
    assert lay_out([pair.copy], out) == {"clean": 3}

    stem = "ridge--main--20270105T100000Z"
    (out / "hazy").mkdir()
    (out / f"clean/{stem}.jpg").rename(out / f"hazy/{stem}.jpg")
    (out / f"clean/{stem}-2.jpg").unlink()
    pair.add_frame("d.jpg", label="hazy")
    assert pair.collect() == (1, 1)
    assert lay_out([pair.copy], out) == {"hazy": 1}
    assert {path.relative_to(out): path.read_text() for path in out.rglob("*.jpg")} == {
        Path(f"hazy/{stem}.jpg"): "a.jpg",
        Path(f"clean/{stem}-3.jpg"): "c.jpg",
        Path(f"hazy/{stem}-4.jpg"): "d.jpg",
    }


def test_a_collect_that_fails_does_not_claim_to_be_up_to_date(pair):
    pair.collect()
    (pair.copy / "station.json").write_text("earlier")
    pair.answers[logs.new_rows] = {"files": [{"name": "odd"}], "more": False}
    with pytest.raises(HazewatchError):
        pair.collect()
    assert (pair.copy / "station.json").read_text() == "earlier"
