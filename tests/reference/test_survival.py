"""What a site reference has to live through."""

import itertools
from datetime import timedelta

import cv2
import numpy as np
import pytest

from hazewatch.site.store import RECENT_FILE, REFERENCE_FILE
from hazewatch.view import View
from scenes import CLEAR, DENSE_FOG, FOG, SMOG, Scene, stamped
from watching import START, ContrastNetwork, Watcher, said

CLEAN, HAZY = {"site clean"}, {"site hazy"}


@pytest.fixture
def scene():
    return Scene(seed=1)


def weather(scene):
    overcast = itertools.cycle([False, True, True, False, False])
    return lambda: scene.frame(overcast=next(overcast))


def settled(scene, **options):
    watcher = Watcher(**options)
    assert said(watcher.days(6, weather(scene))[-4:]) == CLEAN
    return watcher


def test_rows_are_provisional_for_a_day_at_most(scene):
    verdicts = Watcher().days(2, weather(scene))
    assert said(verdicts[:4]) == {"model clean"} and verdicts[0].detail == "learning the view"
    assert said(verdicts[4:]) == CLEAN


@pytest.mark.parametrize("sky", [0.2, 0.5, 0.75])
def test_a_network_that_always_cries_haze_is_overruled(sky):
    scene, watcher = Scene(seed=2, sky=sky), Watcher(ContrastNetwork(bias=20))
    assert said(watcher.days(30, weather(scene), hours=[12])) == {"model hazy"}
    watcher.days(7, weather(scene), hours=[12])
    assert said(watcher.days(2, weather(scene))) == CLEAN
    assert said(watcher.days(1, lambda: scene.frame(FOG))) == HAZY


@pytest.mark.parametrize("scale", [0.3, 1, 10])
def test_the_index_rises_with_haze_whatever_the_scale_of_the_network(scene, scale):
    watcher = settled(scene, model=ContrastNetwork(scale=scale))
    visibilities = iter([CLEAR, 15_000, 8_000, SMOG, FOG, 150])
    verdicts = watcher.days(6, lambda: scene.frame(next(visibilities), overcast=True), hours=[12])
    indices = [verdict.haze_index for verdict in verdicts]
    assert indices == sorted(set(indices))
    assert (verdicts[1].label, verdicts[3].label) == ("clean", "hazy")
    assert all((verdict.label == "hazy") == (verdict.haze_index >= 50) for verdict in verdicts)


@pytest.mark.parametrize("foggy_days", [1, 10])
def test_installed_in_fog(scene, foggy_days):
    watcher = Watcher()
    assert said(watcher.days(foggy_days, lambda: scene.frame(FOG))) == {"model hazy"}
    assert {verdict.label for verdict in watcher.days(3, weather(scene))} == {"clean"}
    assert said(watcher.days(1, lambda: scene.frame(SMOG))) == HAZY
    assert said(watcher.days(1, weather(scene))) == CLEAN


def test_installed_in_smog_that_the_network_misses(scene):
    watcher = Watcher(ContrastNetwork(bias=-30))
    watcher.days(8, lambda: scene.frame(SMOG))
    watcher.days(5, weather(scene))
    assert said(watcher.days(1, lambda: scene.frame(SMOG))) == HAZY


@pytest.mark.parametrize("visibility", [SMOG, FOG, DENSE_FOG])
def test_three_weeks_of_haze_are_no_new_normal_and_no_new_view(scene, visibility):
    watcher = settled(scene)
    verdicts = watcher.days(21, lambda: scene.frame(visibility))
    assert said(verdicts) == HAZY and not any(verdict.detail for verdict in verdicts)
    assert said(watcher.days(1, weather(scene))) == CLEAN


def test_smog_that_creeps_in_over_three_weeks(scene):
    watcher = settled(scene)
    visibilities = iter(np.geomspace(CLEAR, SMOG, 21 * 4))
    assert said(watcher.days(21, lambda: scene.frame(next(visibilities)))[-8:]) == HAZY


def test_a_year_of_seasons(scene):
    watcher, summer, is_green = (
        settled(scene),
        scene.colour.copy(),
        scene.colour[..., 1] > 1.4 * scene.colour[..., 0],
    )
    for month in range(12):
        winter = (1 - np.cos(month / 6 * np.pi)) / 2
        scene.colour[is_green] = summer[is_green] * (1 - 0.7 * winter) + 0.7 * winter * np.float32(
            [0.16, 0.12, 0.07]
        )
        assert said(watcher.days(29, weather(scene), hours=[12])) == CLEAN
        assert said(watcher.days(1, lambda: scene.frame(SMOG), hours=[12])) == HAZY


def test_snow_is_not_haze(scene):
    watcher = settled(scene)
    verdicts = watcher.days(6, lambda: scene.frame(snow=True, overcast=True))
    assert "site hazy" not in said(verdicts) and said(verdicts[-4:]) == CLEAN
    assert said(watcher.days(1, lambda: scene.frame(FOG, snow=True))) == HAZY


def test_sun_in_the_lens_is_not_haze(scene):
    y, x = np.ogrid[: scene.height, : scene.width]
    flare = (0.12 + np.exp(-((x - 220) ** 2 + (y - 40) ** 2) / 70**2)).clip(0, 1)[..., None]
    watcher = settled(scene)
    assert said(watcher.days(3, lambda: np.uint8(scene.frame() * (1 - flare) + 255 * flare))) == CLEAN


def test_a_clock_and_a_logo_that_stay_sharp_do_not_hide_haze(scene):
    minutes = itertools.count(1000, 7)

    def captioned(frame):
        frame = stamped(frame, f"NORTH RIDGE CAMERA 2024-03-01 {next(minutes)}")
        return cv2.putText(frame, "LOGO", (220, 210), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255), 3)

    watcher = Watcher()
    assert said(watcher.days(5, lambda: captioned(scene.frame()))[-8:]) == CLEAN
    assert said(watcher.days(3, lambda: captioned(scene.frame(SMOG)))) == HAZY


def test_a_swaying_mast_changes_nothing(scene):
    watcher, sway = settled(scene), itertools.cycle([(0, 4), (3, -2), (-4, 0)])
    assert said(watcher.days(3, lambda: np.roll(scene.frame(), next(sway), (0, 1)))) == CLEAN


CHANGES = {
    "nudged sideways": lambda frame: np.roll(frame, 10, 1),
    "nudged up": lambda frame: np.vstack([frame[:14][::-1], frame[:-14]]),
    "zoomed": lambda frame: cv2.resize(frame[24:-24, 32:-32], (320, 240)),
    "re-aimed": lambda frame: frame[:, ::-1].copy(),
    "new resolution": lambda frame: cv2.resize(frame, (400, 300)),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_changed_view_is_noticed_and_learned(scene, change):
    watcher = settled(scene)
    verdicts = watcher.days(4, lambda: change(scene.frame()))
    assert verdicts[0].basis == "model" and "view has changed" in verdicts[0].detail
    assert "site hazy" not in said(verdicts) and said(verdicts[-4:]) == CLEAN
    assert said(watcher.days(1, lambda: change(scene.frame(SMOG)))) == HAZY


def test_a_new_crop_is_learned(scene, tmp_path):
    watcher = settled(scene, folder=tmp_path)
    watcher.view = View(crop=(0, 0.1, 1, 1))
    verdicts = watcher.days(3, weather(scene))
    assert verdicts[0].basis == "model" and said(verdicts[-2:]) == CLEAN


def test_a_camera_that_is_turned_away_for_hours_keeps_its_reference(scene):
    watcher = settled(scene)
    assert {verdict.basis for verdict in watcher.days(1, Scene(seed=9).frame)} == {"model"}
    assert said(watcher.days(1, weather(scene))) == CLEAN


def test_a_new_model_takes_over_the_reference(scene, tmp_path):
    watcher = settled(scene, folder=tmp_path)
    watcher.model = ContrastNetwork(bias=-30)
    assert said(watcher.days(2, weather(scene))) == CLEAN
    assert said(watcher.days(1, lambda: scene.frame(SMOG))) == HAZY
    watcher.model = ContrastNetwork(bias=30, scale=2)
    assert said(watcher.days(1, weather(scene))) == CLEAN


DAMAGE = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "zeros": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-900]),
    "one wrong byte": lambda path: path.write_bytes(path.read_bytes().replace(b"\x01", b"\x02", 1)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_state(scene, tmp_path, damage):
    watcher = Watcher(folder=tmp_path)
    watcher.days(2, weather(scene))
    DAMAGE[damage](tmp_path / RECENT_FILE)
    assert said(watcher.days(1, weather(scene))) == CLEAN
    DAMAGE[damage](tmp_path / REFERENCE_FILE)
    first, second, *rest = watcher.days(2, weather(scene))
    assert first.basis == "model" and ("could not be read" in first.detail) == (damage != "missing")
    assert second.detail == "learning the view" and said(rest[-2:]) == CLEAN


LENS_FAULTS = {
    "lost focus": lambda frame: cv2.GaussianBlur(frame, (0, 0), 2.5),
    "dirt": lambda frame: np.uint8(frame * 0.35 + 110),
    "dew": lambda frame: np.uint8(cv2.GaussianBlur(frame, (0, 0), 2) * 0.5 + 90),
}


@pytest.mark.parametrize("fault", LENS_FAULTS.values(), ids=LENS_FAULTS)
def test_a_bad_lens_is_named_and_is_no_spell_of_smog(scene, fault):
    watcher = settled(scene)
    light = itertools.cycle([0.95, 1, 1.05])
    verdicts = watcher.days(10, lambda: fault(scene.frame(light=next(light))))[1:]
    assert all("lens" in verdict.detail for verdict in verdicts) and "site hazy" not in said(verdicts)
    wiped = watcher.days(1, weather(scene))
    assert said(wiped) == CLEAN and not any(verdict.detail for verdict in wiped)


def test_a_clock_that_jumps_costs_no_reference(scene):
    watcher = settled(scene)
    for years in (-30, 40, 0):
        moment = START + timedelta(days=365 * years, hours=12)
        assert said([watcher.see(scene.frame(), moment, clock_is_good=False)]) == CLEAN


def test_readings_every_ten_seconds_show_a_sudden_fog_at_once(scene):
    watcher, noon = settled(scene), START + timedelta(days=7, hours=12)
    visibilities = [CLEAR] * 5 + [FOG] * 5 + [CLEAR] * 5
    labels = [
        watcher.see(scene.frame(v), noon + timedelta(seconds=10 * n)).label
        for n, v in enumerate(visibilities)
    ]
    assert labels == ["clean"] * 5 + ["hazy"] * 5 + ["clean"] * 5


def test_readings_every_ten_days(scene):
    watcher = Watcher()
    verdicts = [watcher.see(scene.frame(), START + timedelta(days=10 * n)) for n in range(8)]
    assert said(verdicts[4:]) == CLEAN


def test_a_view_of_nothing_but_sky_stays_provisional():
    scene, watcher = Scene(seed=3), Watcher(view=View(crop=(0, 0, 1, 0.2)))
    assert {verdict.basis for verdict in watcher.days(8, scene.frame)} == {"model"}


def test_saving_between_frames_changes_no_verdict_and_the_state_stays_small(scene, tmp_path):
    frames = [scene.frame(visibility) for visibility in [FOG] * 3 + [CLEAR, 9_000, CLEAR, SMOG] * 12]
    frames += [frames[-1]] * 3 + [frame[:, ::-1].copy() for frame in frames[:18]]
    hours = (9, 9.1, 12, 15)
    live, replayed = (Watcher(folder=f).days(18, iter(frames).__next__, hours) for f in (tmp_path, None))
    assert live == replayed and said(live) >= {"site clean", "site hazy", "model clean", "frozen"}


def test_the_large_file_is_seldom_written_and_the_state_stays_small(scene, tmp_path):
    watcher = Watcher(folder=tmp_path)
    watcher.days(35, weather(scene), hours=[12])
    written = set()
    for _ in range(6):
        watcher.days(1, weather(scene))
        written.add((tmp_path / REFERENCE_FILE).read_bytes())
    assert len(written) <= 3
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 2**20
