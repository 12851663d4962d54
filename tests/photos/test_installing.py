"""The distribution as users get it: outside the checkout, with only the station's libraries."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hazewatch.starter import starter_photos

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    if not UV.exists():
        pytest.skip("uv is not installed; `make setup` brings it")
    folder = tmp_path_factory.mktemp("installed")
    run(UV, "build", "--out-dir", folder, ROOT, check=True)
    run(UV, "venv", "--python", sys.executable, folder / "venv", check=True)
    install = [UV, "pip", "install", "--python", folder / "venv/bin/python"]
    run(*install, "--constraints", ROOT / "requirements.lock", *folder.glob("*.whl"), check=True)
    yield folder / "venv/bin"
    shutil.rmtree(folder)


def test_the_wheel_classifies_with_no_tensorflow(installed):
    assert run(installed / "python", "-c", "import tensorflow").returncode
    done = run(installed / "hazewatch", "classify", starter_photos()[0], cwd=installed)
    assert (done.returncode, done.stderr) == (0, "")
    assert ",ok,clean," in done.stdout


@pytest.mark.parametrize(("command", "extra"), [(["train"], "train"), (["report", "."], "fleet")])
def test_a_host_command_names_its_extra(installed, command, extra):
    done = run(installed / "hazewatch", *command, cwd=installed)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert f'pip install ".[{extra}]"' in done.stderr
