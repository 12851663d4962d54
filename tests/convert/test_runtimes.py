"""32-bit stations have only tflite-runtime 2.14, which knows fewer ops and op versions than LiteRT."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest

from hazewatch.model_file import SHIPPED_MODEL
from hazewatch_convert.quantize import to_flatbuffer
from hazewatch_train.networks import build_network
from hazewatch_train.recipe import load_recipe
from photo_sets import TINTS, TINY, blotches

UV = Path(sys.executable).with_name("uv")
EDGE = Path(__file__).parents[2] / "edge"
RUN_ON_PICTURES = """
import json, sys, numpy as np
sys.path.append(sys.argv[4])
from hazewatch import runtime, xnnpack
if sys.argv[1] == "32-bit":
    xnnpack.int8_delegates = lambda _: []
model = runtime.open_interpreter(open(sys.argv[2], "rb").read())
assert sys.argv[1] == "32-bit" or "DELEGATE" in [op["op_name"] for op in model._get_ops_details()]
outputs = []
for picture in np.load(sys.argv[3]):
    model.set_tensor(model.get_input_details()[0]["index"], picture[None])
    model.invoke()
    outputs.append(model.get_tensor(model.get_output_details()[0]["index"]).tolist())
print(json.dumps(outputs))
"""
INT8_STEPS = 8  # of 255: the runtimes round differently, and each layer passes that on


@pytest.fixture(scope="module")
def old_python(tmp_path_factory):
    if not UV.exists() or sys.platform != "linux":
        pytest.skip("needs uv, and Linux for tflite-runtime's wheel")
    folder = tmp_path_factory.mktemp("tflite-runtime")
    if subprocess.run([UV, "venv", "-q", "--no-python-downloads", "--python", "3.11", folder]).returncode:
        pytest.skip("tflite-runtime needs Python 3.11, which is not installed")
    python = folder / "bin/python"
    subprocess.run(
        [UV, "pip", "install", "-q", "-p", python, "tflite-runtime==2.14.0", "numpy<2"], check=True
    )
    yield python
    shutil.rmtree(folder)


def pictures(side):
    return np.array([blotches(seed, tint, side) for seed in range(3) for tint in TINTS.values()])


def largest_difference(old_python, model, side, folder):
    np.save(folder / "pictures.npy", pictures(side))
    new, *old = (
        json.loads(
            subprocess.check_output(
                [python, "-c", RUN_ON_PICTURES, kernels, model, "pictures.npy", EDGE], cwd=folder
            )
        )
        for python, kernels in ((sys.executable, "64-bit"), (old_python, "64-bit"), (old_python, "32-bit"))
    )
    assert np.ptp(new) > 0
    return np.abs(np.subtract(new, old)).max()


@pytest.mark.parametrize(
    ("name", "overrides", "precision"),
    [
        ("haze", ["size=64", "blocks=2"], "int8"),
        ("haze-cnn", TINY, "int8"),
        ("lenet5", ["normalization=per-image"], "int8"),
        ("haze-cnn", TINY, "float16"),
    ],
)
def test_converted_files_agree(old_python, tmp_path, name, overrides, precision):
    recipe = load_recipe(name, overrides)
    keras.utils.set_random_seed(0)
    model = build_network(recipe, tuple(TINTS))
    (tmp_path / "model.tflite").write_bytes(to_flatbuffer(model, pictures(recipe.size), precision))
    difference = largest_difference(old_python, "model.tflite", recipe.size, tmp_path)
    assert difference <= (INT8_STEPS if precision == "int8" else 1e-4)


def test_the_shipped_file_agrees(old_python, tmp_path):
    assert largest_difference(old_python, SHIPPED_MODEL, load_recipe("haze").size, tmp_path) <= INT8_STEPS
