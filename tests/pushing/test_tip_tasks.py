"""Users' tasks whose actions are steps of the tip."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest
from support.arms import EXAMPLES

from gibbsarm import Arm
from gibbsarm.controller import Controller
from gibbsarm.controller.loop.records import Event
from gibbsarm.controller.motion.chain import Chain
from gibbsarm.controller.motion.fitted import Eye, Fitted, Lens
from gibbsarm.controller.motion.model import MotionLimits
from gibbsarm.controller.steering.aim import Aim, tool_axes
from gibbsarm.outside.push import Push
from gibbsarm.outside.things import things_in
from gibbsarm.outside.tip_geometry import TipGeometry
from gibbsarm.rigs.simulated import SimulatedRig
from gibbsarm.settings.sensor import SensorSettings
from gibbsarm.sim.builtin_arms import SO101
from gibbsarm.skills import new_skill
from gibbsarm.storage.records import load_records

STANCE = *Push.stance, "forward"
TASK = """
class Task:
    state_low, state_high, openings = [-0.1, 0], [0.1, 1], (0, 0.5)
    episode_seconds = 2
    def reset(self, arm):
        arm.move_to([0.22, arm.random.uniform(-0.05, 0.05), 0.07], pointing="down")
        arm.grip(0.1)
    def observe(self, arm):
        return [arm.aim_m[1], arm.gripper]
    def tip_steps(self, arm):
        return [[0, 0.01, 0], [0, 0, 0, 0.03]]
    def reward(self, arm):
        return -10 * abs(arm.aim_m[1] - 0.02) - abs(arm.gripper - 0.4)
"""


def test_it_learns_steps_of_the_tip_and_the_jaw_and_keeps_to_their_line(tmp_path):
    (tmp_path / "mine.py").write_text(TASK)
    with Arm.simulate() as arm:
        skill = arm.learn(f"{tmp_path}/mine.py:Task", minutes=2, out=tmp_path / "run")
        assert arm.perform(skill, steps=400) > -0.25
        arm.perform(skill, steps=70)
        assert 0.2 < arm.gripper < 0.51
    records = load_records(tmp_path / "run")
    is_learner = records["events"] & Event.BETWEEN_EPISODES == 0
    assert np.abs(records["tip_m"][is_learner][:, ::2] - (0.22, 0.07)).max() < 0.008
    assert np.ptp(records["tip_m"][is_learner][:, 1]) > 0.06
    assert not records["action"][~is_learner & np.roll(~is_learner, -1)].any()


def test_steps_into_the_table_are_barred_under_gravity(gibbsarm):
    diving = TASK.replace(
        "    def reward",
        "    def tip_drift(self, arm):\n        return 0, 0, -0.05\n    def reward",
    )
    Path("mine.py").write_text(diving)
    done = gibbsarm("learn", "--task", "mine.py:Task", "--physics", "--steps", 400, "--out", "run")
    assert (done.code, done.json["peak_forces_n"]["table"]) == (0, 0)
    assert load_records("run")["tip_m"][:, 2].min() < 0.03


CLIFF = """
class Task:
    state_low, state_high, step_cost = [-0.04], [0.04], 0.01
    def reset(self, arm):
        arm.move_to([0.22, 0, 0.07], pointing="down", facing="forward")
    def observe(self, arm):
        return [arm.aim_m[1]] if arm.aim_m[1] < 0.03 else None
    def tip_steps(self, arm):
        return [[0, 0.01, 0]]
    def reward(self, arm):
        return arm.aim_m[1]
"""


def test_a_step_that_loses_the_state_is_learned_as_a_failure(gibbsarm):
    Path("mine.py").write_text(CLIFF)
    assert gibbsarm("learn", "--task", "mine.py:Task", "--steps", 4000, "--out", "run").code == 0
    policy = Controller.load("run/checkpoint.gibbs")
    assert policy.act([0], greedy=True)[0] > 0.3
    assert policy.act([0.028], greedy=True)[0] < 0.2


def test_steps_keep_the_jaw_facing_as_it_was_told():
    geometry, aim = TipGeometry(SO101, MotionLimits(), np.zeros(5)), Aim.checked(*STANCE)
    geometry.stand(geometry.route(aim, False, np.zeros(5)).poses_rad(0.1)[-1], aim)
    for point_m in [(0.18, 0.1, 0.04), (0.33, 0, 0.04), (0.25, -0.15, 0.04)]:
        pose_rad = geometry.pose_at(point_m)
        x, y, _ = Chain(SO101).tip_rotation(pose_rad) @ tool_axes(SO101)[1]
        assert (abs(np.arctan2(y, x)) < 0.15, geometry.tip_m(pose_rad)) == (
            True,
            pytest.approx(point_m, abs=2e-4),
        )


def test_with_no_facing_the_wrist_does_not_swing_between_steps():
    geometry, aim = TipGeometry(SO101, MotionLimits(), np.zeros(5)), Aim.checked(*Push.stance)
    geometry.stand(geometry.route(aim, False, np.zeros(5)).poses_rad(0.1)[-1], aim)
    rolls_rad = [geometry.pose_at((x_m, 0.09, 0.032))[-1] for x_m in np.arange(0.2, 0.36, 0.01)]
    assert np.abs(np.diff(rolls_rad)).max() < 0.2


def test_a_rest_is_not_learned_as_a_failure(tmp_path):
    (tmp_path / "mine.py").write_text(CLIFF.replace("< 0.03", "< 1"))
    skill = new_skill(own_task=f"{tmp_path}/mine.py:Task")
    with SimulatedRig(skill.settings) as rig:
        (task, controller), ring = skill.practice(rig), rig.record()
        rig.work(task, 120)
        assert not ring.drain()["events"][-1] & Event.BETWEEN_EPISODES
        learned = controller.weights_sha256
        task.start_afresh()
        rig.work(task, 2)
    assert controller.weights_sha256 == learned


def test_a_jaw_that_would_open_into_a_keep_out_box_stays_shut(gibbsarm):
    Path("mine.py").write_text(CLIFF.replace("def reset", "openings = 0, 1\n    def unused"))
    box = "limits.keep_out=[[0.3,-0.1,0.3,0.42,0.1,0.4]]"
    done = gibbsarm("learn", "--task", "mine.py:Task", "--set", box, "--steps", 40)
    assert (done.code, done.json["stop_reason"], done.json["steps"]) == (3, "blocked", 0)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[0, 0.01, 0]", "[0, 10, 0]", "tip_steps must return"),
        ("0.07]", "-0.07]", "under the table"),
        ("arm.grip(0.1)", "arm.grip(0.9)", "the opening"),
        ("return [arm.aim_m[1]", "arm.wait(1); return [arm.aim_m[1]", "only reset may"),
        ("return [arm.aim_m[1], arm.gripper]", "return None", "no episode began"),
        ("def tip_steps", "def tip_step", "did you mean 'tip_steps'"),
    ],
)
def test_a_mistake_shows_before_any_motion(gibbsarm, old, new, cause):
    Path("mine.py").write_text(TASK.replace(old, new))
    refused = gibbsarm("learn", "--task", "mine.py:Task")
    assert (refused.code, cause in refused.errors) == (2, True)


def test_a_webcams_things_are_placed_on_the_table():
    eye = Eye((0.7, 0.1, 0.5), (-2.3, 0.05, 1.7), Lens(550, 320, 240, -0.1))
    model, sensor = (
        dataclasses.replace(SO101, fit=Fitted(eye)),
        SensorSettings("webcam", things=[1, 2]),
    )
    middle, ahead = eye.view(
        [(0.25, -0.05, 0.05), (0.25 + 0.005 * np.cos(2), -0.05 + 0.005 * np.sin(2), 0.05)]
    )
    sample = np.array([9, 9, *middle, np.arctan2(*(ahead - middle)[::-1]), *[np.nan] * 3])
    seen, unseen = things_in(sample, sensor, model, MotionLimits())
    np.testing.assert_allclose([*seen.place_m, seen.turn_rad], [0.25, -0.05, 2], atol=0.002)
    assert (unseen, things_in(sample, sensor, SO101, MotionLimits())) == (None, ())


@pytest.mark.heavy
def test_the_example_learns_to_turn_a_bar(gibbsarm):
    assert len((EXAMPLES.parent / "turn.py").read_text().splitlines()) < 40
    learned = gibbsarm("learn", EXAMPLES.parent / "turn.toml", "--minutes", 6, "--out", "run")
    assert learned.json["peak_forces_n"]["table"] == 0
    scored = gibbsarm("eval", "run", "--steps", 1500).json
    assert scored["done"] >= scored["episodes"] / 2 > 3
