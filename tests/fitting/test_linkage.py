"""The fit's own kinematics and optics, against the compiled chain, OpenCV and differences."""

import dataclasses

import cv2
import numpy as np
import pytest
from support.arms import ARMS

from gibbsarm.controller.errors import BadInputError
from gibbsarm.controller.fitting.linkage import DELAY, GIVES, SENSOR, Linkage
from gibbsarm.controller.fitting.starts import tidied
from gibbsarm.controller.motion.chain import Chain
from gibbsarm.controller.motion.fitted import Eye, Lens
from gibbsarm.controller.motion.rotations import from_rpy, to_rpy

TRACKER = Eye((0.3, -0.2, 2.5), (3.0, 0.2, -1.0))
CAMERA = dataclasses.replace(TRACKER, lens=Lens(600, 310, 250, -0.1))


def draw(name, eye):
    linkage, random = Linkage(ARMS[name], eye), np.random.default_rng(0)
    poses_rad, speeds_rad_s = random.uniform(-1, 1, (2, 5, len(linkage.joint_rows)))
    loads = random.normal(size=(*poses_rad.shape, 2))
    return linkage, random.normal(0, 0.05, linkage.shape), poses_rad, speeds_rad_s, loads


@pytest.mark.parametrize("eye", [TRACKER, CAMERA], ids=["tracker", "camera"])
@pytest.mark.parametrize("name", ["so101", "offset6"])
def test_the_slopes_are_those_of_the_views(name, eye):
    linkage, corrections, poses_rad, speeds_rad_s, loads = draw(name, eye)

    def views(corrections):
        then_rad = poses_rad - corrections[SENSOR, DELAY] * speeds_rad_s
        return linkage.views(corrections, then_rad, speeds_rad_s, loads)

    slopes = views(corrections)[1]
    for place in np.ndindex(linkage.shape):
        nudge = np.zeros(linkage.shape)
        nudge[place] = 1e-6
        slope = (views(corrections + nudge)[0] - views(corrections - nudge)[0]) / 2e-6
        np.testing.assert_allclose(slopes[(..., *place)], slope, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("eye", [TRACKER, CAMERA], ids=["tracker", "camera"])
@pytest.mark.parametrize("name", ARMS)
def test_the_corrected_model_is_seen_as_the_corrections_were(name, eye):
    linkage, corrections, poses_rad, speeds_rad_s, _ = draw(name, eye)
    corrections[:, GIVES] = 0
    views, shaped = (
        linkage.views(corrections, poses_rad, speeds_rad_s, 0.0)[0],
        linkage.corrected(corrections),
    )
    for model in (shaped.model, tidied(shaped.model)):
        np.testing.assert_allclose(
            shaped.eye.view([*map(Chain(model).tip_m, poses_rad)]), views, atol=1e-8
        )


def test_a_camera_projects_as_opencv_does_and_finds_the_point_again():
    points_m, to_eye = (
        np.random.default_rng(0).uniform(-0.7, 0.7, (20, 3)),
        from_rpy(CAMERA.rpy_rad).T,
    )
    lens = np.array([(600, 0, 310), (0, 600, 250), (0, 0, 1.0)]), np.array([-0.1, 0, 0, 0])
    pose = cv2.Rodrigues(to_eye)[0], -to_eye @ CAMERA.xyz_m
    pixels = cv2.projectPoints(points_m, *pose, *lens)[0][:, 0]
    np.testing.assert_allclose(CAMERA.view(points_m), pixels, atol=1e-8)
    np.testing.assert_allclose([*map(CAMERA.point_m, pixels, points_m[:, 2])], points_m, atol=1e-8)
    with pytest.raises(BadInputError, match="never comes to that height"):
        CAMERA.point_m(pixels[0], 3)


@pytest.mark.parametrize("pitch_rad", [0.3, np.pi / 2, -np.pi / 2, -1.5708, 3])
def test_a_rotation_survives_being_written_as_angles(pitch_rad):
    rotation = from_rpy((0.7, pitch_rad, -2.0))
    np.testing.assert_allclose(from_rpy(to_rpy(rotation)), rotation, atol=1e-12)
