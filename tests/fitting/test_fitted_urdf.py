import dataclasses
import math
from pathlib import Path

import numpy as np
import pytest
from support.arms import ARMS

from gibbsarm.controller import BadInputError
from gibbsarm.controller.fitting.hanging import Hanging
from gibbsarm.controller.motion.chain import Chain
from gibbsarm.controller.motion.clearance import Clearance
from gibbsarm.controller.motion.model import Link, MotionLimits, Solid
from gibbsarm.firmware_bridge.zeros import fitted
from gibbsarm.rigs.emulated import made_up_calibration
from gibbsarm.sim.urdf import load_urdf, urdf_bytes

STORED = Path(__file__).with_name("fitted-format-1.urdf")


@pytest.mark.parametrize("name", ARMS)
def test_a_written_arm_is_read_back_with_its_shapes_and_masses(tmp_path, name):
    *chain, tip = ARMS[name].chain
    tip = dataclasses.replace(tip, link=Link((Solid.box([0, 0, 0, 0.01, 0.02, 0.03]),), True))
    model = dataclasses.replace(ARMS[name], name='a <b> & "c"', chain=(*chain, tip))
    (tmp_path / "arm.urdf").write_bytes(urdf_bytes(model))
    read = load_urdf(tmp_path / "arm.urdf")
    assert (read.name, read.jaw, read.kit) == (model.name, model.jaw, model.kit)
    assert [link.mass_kg for link in read.links] == [link.mass_kg for link in model.links]
    for pose_rad in np.random.default_rng(0).uniform(-2, 2, (20, len(model.joints))):
        gaps_m = [Clearance(each, MotionLimits()).gap_m(pose_rad) for each in (read, model)]
        assert gaps_m[0] == pytest.approx(gaps_m[1], abs=1e-9)
        assert math.dist(Chain(read).tip_m(pose_rad), Chain(model).tip_m(pose_rad)) < 1e-9


def test_a_file_of_format_1_opens_whole():
    model, pose_rad = load_urdf(STORED), np.array([0.3, -0.4, 0.5, 0.6, 1.0])
    assert (model.kit, model.is_boxed, len(model.fit.readings)) == ("so101", False, 5)
    assert len(model.links[3].solids) == len(ARMS["so101"].links[3].solids) + 1
    np.testing.assert_allclose(
        model.fit.eye.view(Hanging(model).marker_m(pose_rad)), [300.493, 288.66], atol=0.01
    )


def test_it_forbids_torque_under_any_calibration_but_its_own():
    model, calibration = load_urdf(STORED), made_up_calibration(ARMS["so101"])
    assert not fitted(calibration, model).problems
    for change in ({"zero_tick": 2050}, {"direction": -1}, {"homing_offset": 7}):
        first, *others = calibration.servos
        other = dataclasses.replace(
            calibration, servos=(dataclasses.replace(first, **change), *others)
        )
        assert "under another calibration" in fitted(other, model).problems[0]
    simulated = dataclasses.replace(model, fit=dataclasses.replace(model.fit, readings=()))
    assert "to a simulated arm" in fitted(calibration, simulated).problems[0]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('format="1"', 'format="2"', "reads up to format 1"),
        ('kit="so101"', 'kit="open-manipulator-x"', "other joints"),
        ('safe_box="false"', 'safe_box="no"', "safe_box"),
        ('<servo joint="elbow_flex"', '<servo joint="knee"', "for each joint"),
        ("<eye xyz", "<eye where", "no xyz"),
        (' marker="', ' marker="1 ', "3 numbers"),
        (' points="', ' points="nan 1 1 ', "points"),
    ],
)
def test_a_spoiled_file_is_refused(tmp_path, old, new, cause):
    (tmp_path / "arm.urdf").write_text(STORED.read_text().replace(old, new))
    with pytest.raises(BadInputError, match=cause):
        load_urdf(tmp_path / "arm.urdf")
