from datetime import UTC, datetime, timedelta

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hazewatch.frame_checks import check_photo
from hazewatch.images import decode
from hazewatch.model_file import ModelInfo
from hazewatch.sun import Place, sun_elevation
from hazewatch.verdict import Verdict
from hazewatch.view import View
from scenes import DENSE_FOG, FOG, Scene, jpeg, stamped
from watching import ContrastNetwork, Watcher, said

GREENWICH = Place(51.48, 0.0)
NOON, DUSK, MIDNIGHT = (datetime(2024, 3, 20, *time, tzinfo=UTC) for time in ((12,), (18, 40), (0,)))


@pytest.fixture
def scene():
    return Scene(seed=4)


def surface(colour, noise=0.0):
    grain = noise * np.random.default_rng(0).standard_normal((240, 320, 3))
    return np.uint8((grain + colour).clip(0, 255))


def status(frame, moment=NOON, place=None, clock_is_good=True):
    return Watcher(place=place).see(frame, moment, clock_is_good).status


def test_the_sun_at_greenwich_at_the_equinox():
    heights = [sun_elevation(GREENWICH, moment) for moment in (NOON, DUSK, MIDNIGHT)]
    assert heights == pytest.approx([38.6, -4.9, -38.6], abs=0.5)


@pytest.mark.parametrize("moment", [DUSK, MIDNIGHT])
def test_with_the_sun_down_even_a_bright_frame_is_dark(scene, moment):
    assert status(scene.frame(), moment, GREENWICH) == "dark"


def test_daylight_at_midnight_points_to_the_position_or_the_clock(scene):
    assert "position and clock" in Watcher(place=GREENWICH).see(scene.frame(), MIDNIGHT).detail


def test_a_doubtful_clock_is_believed_unless_it_is_plain_day(scene):
    assert status(scene.frame(), MIDNIGHT, GREENWICH, clock_is_good=False) == "ok"
    assert status(scene.frame(light=0.2), MIDNIGHT, GREENWICH, clock_is_good=False) == "dark"


def test_night_and_infrared_are_dark_by_the_picture(scene):
    floodlit = scene.frame()
    floodlit[:90] = scene.night()[:90]
    floodlit[90:150] //= 4
    assert {status(frame) for frame in (scene.night(), scene.infrared(), floodlit)} == {"dark"}
    assert status(scene.infrared(), place=GREENWICH) == "dark"


def test_by_day_a_dim_or_monochrome_camera_gets_a_verdict(scene):
    assert status(scene.frame(light=0.05), place=GREENWICH) == "ok"
    assert status(scene.frame()[..., 1:2].repeat(3, 2), place=GREENWICH) == "ok"


BLOCKED = {
    "decoder grey": surface(128),
    "decoder green": surface((0, 135, 0)),
    "lens cap": surface(8, noise=2),
    "sack": surface((50, 45, 38), noise=6),
    "red tape": surface((170, 40, 30), noise=3),
    "grey card": surface(170, noise=4),
}


@pytest.mark.parametrize("frame", BLOCKED.values(), ids=BLOCKED)
def test_a_covered_lens_is_blocked_under_a_sharp_clock_too(frame):
    assert status(frame, place=GREENWICH) == "blocked"
    assert status(stamped(frame, "2024-03-20 12:00:00"), place=GREENWICH) == "blocked"


def test_a_half_decoded_frame_is_blocked(scene):
    frame = scene.frame()
    frame[110:] = 128
    assert status(frame) == "blocked"


@pytest.mark.parametrize("visibility", [FOG, DENSE_FOG, 30])
def test_steady_dense_fog_is_hazy_all_day(scene, visibility):
    watcher = Watcher(place=GREENWICH)
    lens_shading = 1 - 0.04 * np.linspace(-1, 1, scene.width)[:, None] ** 2
    frames = (np.uint8(scene.frame(visibility, overcast=True) * lens_shading) for _ in range(30))
    frames = (decode(jpeg(frame, quality=60)) for frame in frames)
    verdicts = [watcher.see(frame, NOON + timedelta(minutes=10 * n)) for n, frame in enumerate(frames)]
    assert said(verdicts) == {"model hazy"}


@pytest.mark.parametrize("visibility", [40_000, FOG])
def test_one_picture_under_a_running_clock_is_frozen(scene, visibility):
    watcher, picture = Watcher(), scene.frame(visibility)
    moments = [NOON + timedelta(minutes=5 * n) for n in range(5)]
    statuses = [watcher.see(decode(jpeg(stamped(picture, f"{at:%F %T}"))), at).status for at in moments]
    assert statuses == ["ok", "ok", "frozen", "frozen", "frozen"]
    assert watcher.see(scene.frame(visibility), NOON + timedelta(hours=1)).status == "ok"


def test_an_hour_later_one_repeat_is_enough(scene):
    watcher, picture = Watcher(), scene.frame()
    assert [watcher.see(picture, NOON + timedelta(hours=n)).status for n in range(2)] == ["ok", "frozen"]


def test_one_picture_that_is_encoded_afresh_each_time_is_frozen_within_hours(scene):
    watcher, picture = Watcher(), cv2.resize(scene.frame(), (1280, 960))
    frames = [decode(jpeg(picture, quality)) for quality in range(80, 86)]
    statuses = [watcher.see(frame, NOON + timedelta(hours=n)).status for n, frame in enumerate(frames)]
    assert statuses == ["ok"] * 3 + ["frozen"] * 3


def test_a_foggy_picture_that_is_encoded_afresh_is_frozen_by_the_next_day(scene):
    watcher, picture = Watcher(), cv2.resize(scene.frame(FOG), (1280, 960))
    frames = (decode(jpeg(picture, quality)) for quality in range(80, 88))
    verdicts = watcher.days(2, frames.__next__)
    assert (said(verdicts[:4]), said(verdicts[4:])) == ({"model hazy"}, {"frozen"})


def test_a_burnt_out_sky_is_not_a_frozen_feed():
    scene, watcher = Scene(seed=5, sky=0.85), Watcher()
    frames = [np.vstack([surface(255)[:200], scene.frame(light=1 + n / 20)[200:]]) for n in range(6)]
    assert {watcher.see(frame, NOON + timedelta(hours=n)).status for n, frame in enumerate(frames)} == {"ok"}


def test_another_task_gets_no_reference_and_may_see_infrared(scene, tmp_path):
    model = ContrastNetwork()
    model.info, model.judge = (
        ModelInfo(("cat", "dog"), 0.5, {}),
        lambda _: Verdict("ok", "cat", 1, basis="model"),
    )
    watcher = Watcher(model, tmp_path)
    assert said(watcher.days(3, scene.infrared)) == {"model cat"}
    assert said(watcher.days(1, lambda: surface(128))) == {"blocked"}


def test_a_single_photo_is_refused_only_if_nothing_shows(scene):
    assert check_photo(surface(3, noise=2)).status == "dark"
    assert check_photo(surface(200)).status == "blocked"
    assert not any(map(check_photo, (scene.frame(DENSE_FOG), scene.infrared(), scene.frame(light=0.03))))


@pytest.mark.parametrize(
    ("rotate", "turn"),
    [(90, cv2.ROTATE_90_CLOCKWISE), (180, cv2.ROTATE_180), (270, cv2.ROTATE_90_COUNTERCLOCKWISE)],
)
def test_a_view_turns_clockwise_and_then_crops(scene, rotate, turn):
    frame = scene.frame()
    turned = cv2.rotate(frame, turn)
    expected = turned[: len(turned) // 2, turned.shape[1] // 4 :]
    assert np.array_equal(View(rotate, (0.25, 0, 1, 0.5)).apply(frame), expected)


def test_a_tight_crop_is_decoded_larger(scene):
    view = View(crop=(0.5, 0.5, 0.75, 0.75))
    frame = decode(jpeg(cv2.resize(scene.frame(), (4000, 3000))), Watcher(view=view).judge.decode_side)
    assert 256 <= min(view.apply(frame).shape[:2]) < 512


@given(st.integers(1, 40), st.integers(2, 40), st.integers(0, 255), st.integers(0, 255))
def test_any_picture_gets_an_answer_without_a_warning(height, width, low, seed):
    random, watcher = np.random.default_rng(seed), Watcher()
    watcher.model.margin = lambda _: -1.0
    with np.errstate(all="raise"):
        verdicts = watcher.days(
            2, lambda: random.integers(low, 256, (height, width, 3), np.uint8), (9, 12, 15)
        )
    assert all(verdict.status != "ok" or 0 <= verdict.haze_index <= 100 for verdict in verdicts)
