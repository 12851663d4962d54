import csv
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from hazewatch.errors import HazewatchError
from hazewatch_convert.limits import Limits, measure
from hazewatch_train.recipe import load_recipe
from hazewatch_train.trainer import Trainer
from hazewatch_train.tuning import trials
from hazewatch_train.tuning.addresses import chief_or_worker
from hazewatch_train.tuning.oracle import ACCURACY, EPOCHS, LOSS, SCORE, Oracle
from hazewatch_train.tuning.space import Space

TINY = ("--recipe", "small-cnn", "--set=size=12", "--set=filters=2", "--set=batch_size=64")


def rows(folder):
    return list(csv.DictReader(Path(folder, "trials.csv").read_text().splitlines()))


def test_the_spaces():
    classic = Space(load_recipe("haze-cnn"))
    recipes = [classic.recipe(candidate) for candidate in classic.candidates()]
    assert {recipe.dense[0] for recipe in recipes} == set(range(128, 513, 32))
    assert {len(recipe.filters) for recipe in recipes} == {2, 3, 4}
    assert {width for recipe in recipes for width in recipe.filters} == {16, 64}
    assert {recipe.size for recipe in recipes} == {150}
    haze = Space(load_recipe("haze"), pinned={"size"})
    assert haze.recipe(haze.candidates()[0]) == haze.base
    assert set(haze.choices) == {"learning_rate", "dropout", "blocks", "zoom", "brightness"}


@pytest.mark.parametrize("widest", [160, 512])
def test_hyperband_promotes_allowed_candidates_across_kills(tmp_path, widest):
    space, handed = Space(load_recipe("haze-cnn", ["epochs=15"]), {"filters"}), []

    def revived():
        allows = lambda recipe: recipe.dense[0] <= widest  # noqa: E731
        return Oracle(space, {"search": "s"}, tmp_path / "search.json", allows, time.monotonic() + 600)

    while (lost := revived().create_trial("killed")).status == "RUNNING":
        oracle = revived()
        trial = oracle.create_trial("next")
        assert trial.trial_id == lost.trial_id
        values = trial.hyperparameters.values
        handed.append((space.recipe(values).dense[0], values[EPOCHS]))
        oracle.update_trial(trial.trial_id, dict.fromkeys((SCORE, ACCURACY, LOSS), sum(handed[-1])))
        trial.status, values["dense"] = "COMPLETED", "a worker's own idea"
        oracle.end_trial(trial)
    assert len(handed) == 30
    assert {epochs for _, epochs in handed} == {2, 5, 15}
    assert max(handed) == (widest, 15)
    assert space.recipe(revived().completed()[0].hyperparameters.values).dense == (widest,)


def test_a_search_stops_on_time_resumes_and_never_sees_the_test_split(command, red_is_hazy, monkeypatch):
    fits = []

    class Watched(Trainer):
        def __init__(self, recipe, dataset):
            assert not dataset.test.names
            super().__init__(recipe, dataset)

        def fit(self, callbacks, initial_epoch, epochs):
            fits.append((self.recipe.dense, initial_epoch, epochs))
            if len(fits) == 2:
                callbacks[-1].end = oracles[-1].deadline = 0
            return super().fit(callbacks, initial_epoch, epochs)

    oracles, save = [], Oracle.save
    monkeypatch.setattr(Oracle, "save", lambda self: (oracles.append(self), save(self)))
    monkeypatch.setattr(trials, "Trainer", Watched)
    arguments = ("tune", "--data", red_is_hazy, *TINY, "--epochs", 3, "--max-kb", 13, "--out", "search")
    assert "The time is up" in command(*arguments).out
    assert len(rows("search")) == 1
    assert "The search is complete" in command(*arguments).out

    assert fits[1] == fits[2]
    assert len(set(fits)) == len(fits) - 1
    assert any(initial == 1 for _, initial, _ in fits)
    best = load_recipe("search/tuned.toml")
    assert (list(best.dense), best.size, best.epochs) == (json.loads(rows("search")[0]["dense"]), 12, 3)
    assert {path.name for path in Path("search").iterdir()} == {"search.json", "trials.csv", "tuned.toml"}
    command("train", "--data", red_is_hazy, "--recipe", "search/tuned.toml", "--out", "run")
    command("convert", "run", "--out", "tuned.tflite")
    assert Path("tuned.tflite").stat().st_size <= 1000 * measure(best, ("clean", "hazy")).kilobytes
    with pytest.raises(HazewatchError, match="other photos, settings or limits"):
        command(*arguments, "--set=seed=1")


def test_limits_that_nothing_meets(command, red_is_hazy):
    with pytest.raises(HazewatchError, match="raise --max-kb"):
        command("tune", "--data", red_is_hazy, *TINY, "--max-kb", 1)
    limits = Limits(("a", "b"), None, 1e-9)
    assert not limits.allow(load_recipe("small-cnn", ["size=12"]))
    assert " ms" in limits.last_refusal


@pytest.mark.parametrize(
    "address", ["0.0.0.0:8470", "[::]:8470", "[::ffff:0.0.0.0]:1", "0:1", ":8470", "127.0.0.1"]
)
def test_the_chief_needs_one_address(address):
    with pytest.raises(HazewatchError):
        chief_or_worker(address, None)


def listening(pid):
    """The local addresses of a process's listening sockets, in the kernel's hexadecimal."""
    owned = {str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir() if link.is_symlink()}
    tables = [path.read_text().splitlines()[1:] for path in Path(f"/proc/{pid}/net").glob("tcp*")]
    sockets = [line.split() for table in tables for line in table]
    return [row[1] for row in sockets if row[3] == "0A" and f"socket:[{row[9]}]" in owned]


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="needs Linux's /proc")
def test_a_chief_and_its_workers(command, red_is_hazy, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        port = taken.getsockname()[1]
        arguments = ["tune", "--data", str(red_is_hazy), *TINY, "--epochs=2"]
        with pytest.raises(HazewatchError, match="cannot listen"):
            command(*arguments, "--listen", f"127.0.0.1:{port}")
    variables = {
        "KERASTUNER_ORACLE_IP": "127.0.0.1",
        "KERASTUNER_ORACLE_PORT": str(port),
        "KERASTUNER_TUNER_ID": "chief",
    }
    with subprocess.Popen(
        [sys.executable, "-m", "hazewatch", *arguments, "--out=chief"],
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as chief:
        try:
            assert any(line.startswith("Listening") for line in chief.stdout)
            (address,) = listening(chief.pid)
            assert address.removeprefix("0000000000000000FFFF0000") == f"0100007F:{port:04X}"
            monkeypatch.setattr(os, "environ", dict(os.environ))  # a worker sets KerasTuner's variables
            with pytest.raises(HazewatchError, match="the chief has other photos"):
                command(*arguments, "--join", f"localhost:{port}", "--set=seed=1")
            trained = command(*arguments, "--join", f"localhost:{port}").err
            assert "The search is complete" in chief.communicate(timeout=300)[0]
        finally:
            chief.kill()
    assert len(rows("chief")) == trained.count("to epoch 2") == 2
    assert load_recipe("chief/tuned.toml").size == 12
