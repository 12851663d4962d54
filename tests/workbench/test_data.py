import csv
import shutil
import socket
from collections import defaultdict
from pathlib import Path
from unittest.mock import create_autospec

import cv2
import pytest

from hazewatch.errors import HazewatchError


def findings():
    groups = defaultdict(lambda: defaultdict(set))
    for row in csv.DictReader(Path("findings.csv").read_text().splitlines()):
        groups[row["finding"]][row["group"]].add(row["file"])
    return {kind: list(found.values()) for kind, found in groups.items()}


def test_a_sound_set_is_counted(command, red_is_hazy):
    rows = [line.split() for line in command("data", red_is_hazy).out.splitlines()]
    assert rows[1:4] == [["clean", "clear", "30", "30"], ["hazy", "Fog", "30", "30"], ["total", "60", "60"]]


def test_each_fault_is_found(command, tinted, tmp_path):
    data = tmp_path / "data"
    clean, hazy = tinted(data / "train/clean", 2, 6), tinted(data / "train/hazy", 0, 6)
    tinted(data / "test/clean", 2, 3, seed=1)
    first, second, third = (cv2.imread(str(path)) for path in clean[:3])
    cv2.imwrite(str(data / "test/clean/leak.jpg"), cv2.resize(first, (128, 96))[:, ::-1])
    cv2.imwrite(str(data / "train/hazy/conflict.jpg"), second)
    cv2.imwrite(str(data / "train/hazy/same-view-in-fog.png"), third // 2 + 120)
    shutil.copy(hazy[0], data / "train/hazy/copy.png")
    shutil.copy(hazy[1], data / "=loose.png")
    (data / "train/hazy/empty.jpg").touch()
    (data / "train/hazy/.DS_Store").touch()
    before = sorted(data.rglob("*"))

    assert "the file is empty" in command("data", data, "--csv", "findings.csv", code=1).out
    leak, conflict = (
        {"train/clean/0-2-0.png", "test/clean/leak.jpg"},
        {"train/clean/0-2-1.png", "train/hazy/conflict.jpg"},
    )
    assert findings() == {
        "unreadable": [{"train/hazy/empty.jpg"}],
        "conflicting labels": [conflict],
        "leaks between splits": [leak],
        "copies": [leak, conflict, {"train/hazy/0-0-0.png", "train/hazy/copy.png"}],
        "near-copies": [{"train/clean/0-2-2.png", "train/hazy/same-view-in-fog.png"}],
        "in no class folder": [{"'=loose.png"}],
    }
    assert sorted(data.rglob("*")) == before


def test_a_folder_with_nothing_readable(command, tmp_path):
    with pytest.raises(HazewatchError, match="no class folder"):
        command("data", tmp_path)
    (tmp_path / "cats").mkdir()
    (tmp_path / "cats/a.jpg").write_text("not found")
    assert "Unreadable: 1" in command("data", tmp_path, code=1).out


@pytest.fixture
def download(monkeypatch):
    """A stand-in with the signature of the real function. Nothing reaches Kaggle."""
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("a host was looked up"))
    import kagglehub

    monkeypatch.setattr(kagglehub, "dataset_download", create_autospec(kagglehub.dataset_download))
    return kagglehub.dataset_download


def test_fetch_checks_what_it_got(command, download, red_is_hazy):
    download.return_value = str(red_is_hazy)
    printed = command("data", "fetch", "--out", "patches").out
    download.assert_called_once_with("ekojsalim/ohaze-patches", output_dir="patches")
    assert f"hazewatch train --data {red_is_hazy}" in printed
    assert "a haze model" in printed


def test_a_failed_fetch_is_one_line(command, download):
    import requests
    from kagglehub.exceptions import UnauthenticatedError

    for failure, cause in [
        (requests.ConnectionError("no\nroute"), r"\(no route\)"),
        (UnauthenticatedError(), "KAGGLE_API_TOKEN"),
        (FileExistsError(), "other files"),
    ]:
        download.side_effect = failure
        with pytest.raises(HazewatchError, match=cause):
            command("data", "fetch")
