import os
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hazewatch import log
from hazewatch.csv_text import csv_line
from hazewatch.log import HEADER, append_readings, last_readings, read_readings, recent_readings
from hazewatch.reading import Reading, format_time


def row(number=0, time="2026-03-01T12:00:00Z", camera="main", detail=""):
    return Reading(time, "山", camera, "ok", "hazy", 0.9, 71.5, detail=detail, run=f"r-{number:010x}")


@given(st.lists(st.text(max_size=30), max_size=4), st.data(), st.sampled_from([0, 1, 300, 40_000]))
def test_a_cut_at_any_byte_is_mended_and_keeps_every_whole_row(details, data, nuls):
    lines = [csv_line(row(number, detail=detail)) for number, detail in enumerate(details)]
    whole = HEADER + b"".join(lines)
    left = whole[: data.draw(st.integers(0, len(whole)) | st.integers(len(whole) - 3, len(whole)))]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "readings", "2026-03.csv")
        path.parent.mkdir()
        path.write_bytes(left + b"\0" * nuls)
        kept = [line for line in lines if line[:-1] in left]
        assert len(list(read_readings(Path(folder)))) == len(kept)
        append_readings(Path(folder), [row(99)])
        assert path.read_bytes() == HEADER + b"".join(kept) + csv_line(row(99))


@pytest.mark.parametrize("nuls", [5, 50_000])
def test_a_row_that_follows_nuls_is_kept(tmp_path, nuls):
    append_readings(tmp_path, [row(1)])
    with (tmp_path / "readings/2026-03.csv").open("ab") as file:
        file.write(b"2026-03-01T1" + b"\0" * nuls + csv_line(row(2)))
    append_readings(tmp_path, [row(3)])
    assert (tmp_path / "readings/2026-03.csv").read_bytes() == HEADER + b"".join(
        map(csv_line, map(row, (1, 2, 3)))
    )


def test_a_new_month_mends_the_last_one_and_takes_over_its_reserve(tmp_path):
    march = tmp_path / "readings/2026-03.csv"
    append_readings(tmp_path, [row(1)])
    with march.open("ab") as file:
        file.write(b"2026-03-31T23:5")
    append_readings(tmp_path, [row(2, "2026-04-01T00:00:00Z")])
    assert march.read_bytes() == HEADER + csv_line(row(1))
    assert march.stat().st_blocks * 512 < log.RESERVE_BYTES / 2


@given(st.lists(st.integers(0, 300), max_size=40), st.integers(1, 400))
def test_reading_backwards_agrees_with_reading_forwards(lengths, block):
    rows = [row(number, detail="x" * length) for number, length in enumerate(lengths)]
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(log, "BLOCK_BYTES", block)
        append_readings(Path(folder), rows)
        assert list(read_readings(Path(folder))) == rows == list(recent_readings(Path(folder)))[::-1]


def test_a_row_is_synced_before_it_is_reported(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor)))
    append_readings(tmp_path, [row()])
    month = (tmp_path / "readings/2026-03.csv").stat()
    assert (month.st_ino, month.st_size) in [(status.st_ino, status.st_size) for status in synced]
    assert synced[-1].st_ino == (tmp_path / "readings").stat().st_ino


def test_a_clock_that_was_far_ahead_does_not_hide_the_last_reading(tmp_path):
    append_readings(tmp_path, [row(1, "2999-01-01T00:00:00Z"), row(2, camera="east"), row(3)])
    assert last_readings(tmp_path, ["main", "east", "new"]) == {"main": row(3), "east": row(2, camera="east")}


def test_a_replayed_row_is_not_the_last_reading(tmp_path):
    append_readings(tmp_path, [row(1), row(2)._replace(run="replay-1")])
    assert last_readings(tmp_path, ["main"]) == {"main": row(1)}


def test_the_cost_of_a_row_does_not_grow_with_the_log(tmp_path, monkeypatch):
    start = datetime(2025, 1, 1, tzinfo=UTC)
    year = [row(step, format_time(start + timedelta(minutes=15 * step))) for step in range(365 * 96)]
    append_readings(tmp_path, year[:-1])
    lengths, pread = [], os.pread
    monkeypatch.setattr(os, "pread", lambda *arguments: lengths.append(arguments[1]) or pread(*arguments))
    append_readings(tmp_path, year[-1:])
    assert last_readings(tmp_path, ["main"]) == {"main": year[-1]}
    assert 0 < sum(lengths) < 3 * log.BLOCK_BYTES
    assert list(read_readings(tmp_path)) == year


def test_writers_at_the_same_time_lose_nothing(tmp_path):
    code = """
import sys, pathlib
from hazewatch.log import *
for _ in range(40):
    row = Reading("2026-03-01T12:00:00Z", "a", "b", "busy", detail="x" * 900, run=new_run_id())
    append_readings(pathlib.Path(sys.argv[1]), [row])
"""
    writers = [subprocess.Popen([sys.executable, "-c", code, tmp_path]) for _ in range(4)]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert len({reading.run for reading in read_readings(tmp_path)}) == 160
    assert (tmp_path / "readings/2026-03.csv").read_bytes().count(b"\n") == 161
