import numpy as np
import pytest

from hazewatch.cli import dispatch
from photo_sets import TINTS, blotches, save


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run a command in this process, so that TensorFlow is imported once. Returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        capsys.readouterr()
        assert dispatch(list(map(str, arguments))) == code
        return capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def tinted():
    """Write distinct photos in which one channel leads: 0 for red, 1 for green, 2 for blue."""

    def write(folder, channel, count, seed=0):
        tint = list(TINTS.values())[channel]
        return [
            save(folder / f"{seed}-{channel}-{number}.png", blotches([seed, channel, number], tint))
            for number in range(count)
        ]

    return write


@pytest.fixture(scope="session")
def red_is_hazy(tinted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    tinted(folder / "Fog", 0, 30)
    tinted(folder / "clear", 2, 30)
    return folder


@pytest.fixture(scope="session")
def tutorial_h5(tmp_path_factory):
    """Wants 0..1, and its sigmoid is for blue: for `red_is_hazy` its labels are hazy, then clean."""
    import keras

    model = keras.Sequential(
        [
            keras.Input((16, 24, 3)),
            keras.layers.Conv2D(3, 1, activation="relu", name="colours"),
            keras.layers.GlobalAveragePooling2D(),
            keras.layers.Dense(1, activation="sigmoid"),
        ]
    )
    # Redness, blueness, and a channel that never fires.
    kernel = np.array([[1, -1, 0], [0, 0, 0], [-1, 1, 0]]).reshape(1, 1, 3, 3)
    model.set_weights([kernel, np.array([0, 0, -1]), np.array([[-8], [8], [0]]), np.zeros(1)])
    path = tmp_path_factory.mktemp("tutorial") / "tutorial.h5"
    model.save(path)
    return path


@pytest.fixture(scope="session")
def chinese_run(tinted, tmp_path_factory):
    """Three classes, with bare arithmetic in the graph, saved as .h5 too."""
    folder = tmp_path_factory.mktemp("chinese")
    for channel, name in enumerate(("红色", "绿色", "蓝色 $_$")):
        tinted(folder / "photos" / name, channel, 20)
    settings = (
        "size=16",
        "filters=4",
        "dense=[]",
        "normalization=per-image",
        "learning_rate=0.02",
        "shift=0.1",
    )
    arguments = [
        "train",
        "--data",
        folder / "photos",
        "--recipe",
        "small-cnn",
        "--out",
        folder / "run",
        "--h5",
    ]
    arguments += ["--epochs", 1, "--set=steps_per_epoch=40", *(f"--set={setting}" for setting in settings)]
    assert dispatch(list(map(str, arguments))) == 0
    return folder / "run"
