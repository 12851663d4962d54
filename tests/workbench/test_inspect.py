import warnings
from pathlib import Path

import numpy as np
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure

from hazewatch.errors import HazewatchError
from hazewatch.images import read_image
from hazewatch_train.inspection.grad_cam import explained_layer, grad_cam
from hazewatch_train.inspection.sheets import DEAD_COLOUR, draw_sheet
from hazewatch_train.pictures import lettering
from hazewatch_train.saved.opening import open_network
from hazewatch_train.saved.options import Description

OUT = Path("build/inspection")


def written():
    return {str(path.relative_to(OUT)) for path in OUT.rglob("*.png")}


def test_each_model_gets_its_own_pictures(command, chinese_run, tutorial_h5, red_is_hazy):
    printed = command("inspect", chinese_run).out
    assert "14x14x4" in printed
    assert {"verdicts.png", "augmentation.png", "grad-cam.png"} < written()
    assert any(name.endswith("block1_conv1.png") for name in written())
    assert all(read_image(OUT / name).std() > 5 for name in written())

    arguments = (
        tutorial_h5,
        "--labels",
        "hazy,clean",
        "--scaling",
        "0..1",
        "--photo",
        red_is_hazy / "Fog/0-0-0.png",
    )
    rows = [line.split() for line in command("inspect", *arguments).out.splitlines()]
    assert next(row for row in rows if row[0] == "colours")[:4] == ["colours", "Conv2D", "16x24x3", "12"]
    assert written() == {
        "verdicts.png",
        "grad-cam.png",
        "feature-maps/001-shrink.png",
        "feature-maps/002-normalize.png",
        "feature-maps/003-colours.png",
    }
    with pytest.raises(HazewatchError, match="did you mean `colours`"):
        command("inspect", *arguments, "--layer", "colors")


def test_a_tflite_file_gets_its_verdicts(command):
    from hazewatch.model_file import SHIPPED_MODEL

    assert "keeps no layers" in command("inspect", SHIPPED_MODEL).out
    assert written() == {"verdicts.png"}
    with pytest.raises(HazewatchError, match="cannot look into"):
        command("inspect", "--photo", "none.jpg")


def test_grad_cam_points_at_the_evidence(tutorial_h5):
    model = open_network(tutorial_h5, Description(("hazy", "clean"), "0..1", resize="area")).model
    model.trainable = False
    image = np.full((16, 24, 3), 100, np.uint8)
    image[:8, :8, 0] = image[8:, 16:, 2] = 255
    clean, hazy = (grad_cam(model, explained_layer(model, None), image, number) for number in (0, 1))
    assert np.array_equal(hazy > 1e-6, image[..., 0] == 255)
    assert np.array_equal(clean > 1e-6, image[..., 2] == 255)


def test_dead_channels_are_drawn_in_their_place():
    maps = np.random.default_rng(0).random((6, 6, 4), np.float32)
    maps[..., 1], maps[..., 3] = 0, 7
    with warnings.catch_warnings(action="error"):
        sheet = draw_sheet("layer", maps)
    assert [tuple(sheet[60, 120 + 240 * place]) == DEAD_COLOUR for place in range(4)] == [
        False,
        True,
        False,
        True,
    ]


def test_chinese_is_drawn_with_real_glyphs(tmp_path):
    if not any("CJK" in file for file in font_manager.findSystemFonts()):
        pytest.skip("fonts-noto-cjk is not installed")
    pictures = []
    for text in ("雾霾", "晴天"):  # as empty boxes they would look alike
        with lettering([text]):
            figure = Figure((1, 1))
            figure.text(0.2, 0.5, f"{text} $_$")
            figure.savefig(tmp_path / "text.png")
        pictures.append(read_image(tmp_path / "text.png"))
    assert not np.array_equal(*pictures)


def test_a_missing_font_is_named_once(monkeypatch, capsys):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    with lettering(["雾霾"]):
        assert capsys.readouterr().err.count("fonts-noto-cjk") == 1
