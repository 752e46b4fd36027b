"""The built-in webcam, on rendered frames with blur, noise and uneven light."""

import math
from pathlib import Path

import cv2
import numpy as np
import pytest
from support.arms import ARMS
from support.watchers import BLUE, GREEN, SIZE, Camera, Film, filming, write_body

from gibbsarm.controller import BadInputError
from gibbsarm.outside.webcam import Finder, sightings
from gibbsarm.settings.sensor import SensorSettings
from gibbsarm.sim.urdf import load_urdf
from gibbsarm.storage.records import load_records


def draw_shape(picture, corners, colour):
    cv2.fillConvexPoly(
        picture, np.rint(np.multiply(corners, 16)).astype(np.int32), colour, cv2.LINE_AA, 4
    )


def box(x, y, length, width, turn_rad):
    turn = np.array([(np.cos(turn_rad), np.sin(turn_rad)), (-np.sin(turn_rad), np.cos(turn_rad))])
    return np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (length, width) / 2 @ turn + (x, y)


def draw_marker(picture, number, x, y, turn_rad):
    draw_shape(picture, box(x, y, 64, 64, turn_rad), (255, 255, 255))
    printed = cv2.aruco.generateImageMarker(
        cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50), number, 48
    )
    warp = cv2.getPerspectiveTransform(
        *np.float32([box(23.5, 23.5, 48, 48, 0), box(x, y, 48, 48, turn_rad)])
    )
    ink = cv2.warpPerspective(255 - printed, warp, SIZE)
    picture[:] = cv2.subtract(picture, cv2.cvtColor(ink, cv2.COLOR_GRAY2BGR))


@pytest.mark.parametrize("seed", range(6))
def test_it_finds_several_things_to_within_half_a_pixel(seed):
    film, random = Film(seed), np.random.default_rng(seed)
    tip, bar, tag = np.array([(200, 100), (400, 300), (250, 300)]) + random.uniform(-30, 30, (3, 2))
    bar_rad, tag_rad, picture = random.uniform(-1.4, 1.4), random.uniform(-3, 3), film.table.copy()
    draw_shape(picture, box(*tip, 14, 14, 0.3), GREEN)
    draw_shape(picture, box(*bar, 80, 20, bar_rad), BLUE)
    draw_marker(picture, 7, *tag, tag_rad)
    value = Finder(SensorSettings("webcam", things=["#1e46c8", 7, 8, "red"]))(film.develop(picture))
    assert len(value) == 14
    np.testing.assert_allclose(
        value[:4] + value[5:7] + value[11:13], [*tip, *bar, *tag, 90, 380], atol=0.5
    )
    np.testing.assert_allclose([value[4], value[7]], [bar_rad, tag_rad], atol=0.03)
    assert np.isnan(value[8:11]).all()


@pytest.mark.parametrize(
    "places", [[], [(3, 200)], [(200, 200), (400, 200)]], ids=["none", "cut off", "two"]
)
def test_a_marker_that_is_in_doubt_is_not_seen(places):
    picture = (film := Film(0)).table.copy()
    for place in places:
        draw_shape(picture, box(*place, 20, 20, 0), GREEN)
    assert Finder(SensorSettings("webcam"))(frame := film.develop(picture)) is None
    things = SensorSettings("webcam", "other", things=["green", "red"])
    assert np.isnan(Finder(things)(frame)).tolist() == [True] * 3 + [False] * 3


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"marker": "gren"}, "did you mean 'green'"),
        ({"marker": "#808080"}, "grey"),
        ({"marker": 50}, "ArUco"),
        ({"things": "red"}, "list"),
        ({"things": ["green"]}, "apart"),
        ({"measures": "other"}, "things"),
        ({"pixels": [640.5, 480]}, "whole"),
        ({"device": -1}, "device"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(BadInputError, match=cause):
        SensorSettings("webcam", **settings)


def test_a_camera_that_is_missing_or_of_another_size_says_so(tmp_path):
    with pytest.raises(BadInputError, match="did not open"):
        next(sightings(SensorSettings("webcam", device=str(tmp_path / "none"))))
    cv2.imwrite(path := str(tmp_path / "small.png"), np.zeros((240, 320, 3), np.uint8))
    with pytest.raises(BadInputError, match=r"\[320, 240\]"):
        next(sightings(SensorSettings("webcam", device=path)))


def test_a_long_sample_reaches_the_task_and_the_records(gibbsarm):
    Path("mine.py").write_text(
        "def see(joints):\n    return [joints[0], None, *range(20)]\n"
        "class Task:\n    reset = lambda *_: None\n"
        "    def reward(self, arm):\n        return arm.sensor[21]\n"
    )
    Path("s.toml").write_text(
        'own_task = "mine.py:Task"\n[sensor]\nsource = "mine.py:see"\n'
        'dimensions = 1\nmeasures = "other"\nextras = 21'
    )
    assert gibbsarm("learn", "s.toml", "--steps", 60, "--out", "run").json["last_mean_reward"] == 19
    np.testing.assert_array_equal(load_records("run")["sample"][-1, 1:], [np.nan, *range(20)])
    assert gibbsarm("report", "run", "--csv").code == 0
    assert "sample_z,sample_4," in Path("run/records.csv").read_text()


@pytest.mark.wire
def test_a_webcam_fits_an_arm_on_a_port_which_then_goes_where_it_is_sent(bench):
    zeros_rad = np.radians([0, 3, -4, 2, 0])
    body = write_body(bench.folder / "body.urdf", ARMS["so101"], zeros_rad, (0, 0, 0.03))
    camera = Camera(body, **Camera.aimed((0.5, 0.4, 0.55), (0.2, 0, 0.12)))
    with filming(bench.folder / "video", lambda: camera.frame(bench.arm.pose_rad)) as device:
        (bench.folder / "s.toml").write_text(f'[sensor]\nsource = "webcam"\ndevice = "{device}"')
        done = bench.finish("fit", "s.toml", "--seconds", 40, "--yes")
    assert done.code == 0, done
    bench.assert_parked()
    bench.assert_gentle()
    model = load_urdf(bench.folder / "fitted.urdf")
    assert (
        math.dist(model.fit.eye.point_m(camera.view([(0.25, 0.05, 0)])[0]), (0.25, 0.05, 0)) < 0.015
    )
    moved = bench.finish("move", "--arm", "fitted.urdf", "--to", "0.35,0,0.2", "--yes")
    tip_m = camera.chain.tip_m(moved.json["results"][0]["joints"])
    assert math.dist(tip_m, (0.35, 0, 0.2)) < 0.012
