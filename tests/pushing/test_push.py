"""Pushing in MuJoCo, judged by where the thing truly is."""

import dataclasses
import math
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from push_scoring import NAME, score

from gibbsarm import Arm, Skill, Unreachable
from gibbsarm.controller import BadInputError, Controller
from gibbsarm.controller.loop.records import Event
from gibbsarm.controller.motion.fitted import Eye, Fitted, Lens
from gibbsarm.firmware_bridge.kits import FOLDED_RAD
from gibbsarm.outside.push import Push, is_outside
from gibbsarm.settings import load_settings
from gibbsarm.settings.files import PUSHED_THINGS_BOX_M
from gibbsarm.sim.builtin_arms import SO101
from gibbsarm.sim.urdf import urdf_bytes
from gibbsarm.skills import stored_skill
from gibbsarm.storage.records import load_records
from gibbsarm.storage.run import Run

pytestmark = pytest.mark.heavy


def test_the_box_that_parking_avoids_holds_a_cube_wherever_a_push_may_end():
    low_m, high_m = np.reshape(PUSHED_THINGS_BOX_M, (2, 3))[:, :2]
    middle_m, out_m = (Push.middle_m.real, Push.middle_m.imag), np.add(Push.bounds_m, 0.036)
    assert (low_m < middle_m - out_m).all()
    assert (middle_m + out_m < high_m).all()


def test_it_learns_to_push_and_performs_from_python_and_the_command_line(gibbsarm):
    learned = gibbsarm("learn", "--task", "push", "--minutes", 5, "--out", "run").json
    assert (learned["stalls"], learned["peak_forces_n"]["table"]) == (0, 0)
    assert 0.4 < learned["learner_share"] < 0.95
    policy, blank = (
        Controller.load(f"run/{name}") for name in ("checkpoint.gibbs", "records/0001.start")
    )
    assert score(partial(policy.act, greedy=True), 10, 0).rate >= 0.7
    assert score(partial(blank.act, greedy=True), 3, 0).rate == 0
    scored = gibbsarm("eval", "run", "--goals", 4, "--min-success", 0.5)
    assert (scored.code, scored.json["goals"]) == (0, 4)
    with Arm.simulate(task="push") as arm:
        with pytest.raises(Unreachable, match="get behind"):
            arm.perform(Skill.load("run"), (0.4, 0))
        arrival = arm.perform(Skill.load("run"), goal_m := (0.24, 0.07))
        assert math.dist(arm.world.cubes_m[0, :2], goal_m) == pytest.approx(
            arrival.error_m, abs=0.002
        )
        assert (arrival.by, arm.tip_m[2] > 0.07) == ("policy", True)
    assert gibbsarm("reach", "run", "--to", "0.27,-0.06").code == 0
    assert (
        gibbsarm("learn", "--resume", "run", "--steps", 200, "--set", "physics.shape=L").code == 0
    )
    assert 'class="thing"' in Path(gibbsarm("report", "run").json["report"]).read_text()


@pytest.mark.parametrize("place_m", [(0.345, 0.02), (0.17, -0.03), (0.26, 0.18)])
def test_a_stray_is_fetched_with_no_help(gibbsarm, place_m):
    options = "--task", "push", "--steps", 5, "--set", f"physics.cubes={[[*place_m, 20]]}"
    assert gibbsarm("learn", *options).code == 0
    env = gymnasium.make(NAME, cubes=[[*place_m, 20]]).unwrapped
    env.reset(seed=0)
    assert not is_outside(complex(*env.rig.world.cubes_m[0, :2]), Push.middle_m, Push.strays_m)
    assert (env.rig.world.peak_forces_n["table"], env.rig.loop.monitor.stalls) == (0, 0)


HIDDEN_FOR_A_WHILE = """
calls = []
def see(joints_rad):
    calls.append(1)
    return [None] * 3 if 120 < len(calls) < 300 else [0.255, 0, 0]
"""
HIDDEN_BY_THE_HAND = """
from gibbsarm.controller.motion.chain import Chain
from gibbsarm.sim.builtin_arms import SO101
def see(joints_rad):
    height_m = Chain(SO101).tip_m(joints_rad)[2]
    return [None] * 3 if height_m < 0.05 else [0.255, 0.004 * (height_m < 0.12), 0]
"""


def test_while_the_thing_is_hidden_the_arm_withdraws_and_waits(gibbsarm):
    Path("eye.py").write_text(HIDDEN_FOR_A_WHILE)
    options = "--task", "push", "--sensor", "eye.py:see", "--set", "physics.cubes=[]"
    assert gibbsarm("learn", *options, "--steps", 420, "--out", "run").code == 0
    records = load_records("run")
    is_pushing = records["events"] & Event.BETWEEN_EPISODES == 0
    assert (is_pushing[:120].any(), is_pushing[150:300].any(), is_pushing[300:].any()) == (
        True,
        False,
        True,
    )
    assert np.linalg.norm(records["tip"][240:295] - Push.withdrawn_m, axis=1).max() < 0.01
    hidden = np.isnan(records["sample"][:, 0])
    # It goes on blind for a moment, and is then not blamed.
    assert np.count_nonzero(records["td_error"][hidden]) == Push.blind_decisions


def test_after_a_push_it_withdraws_to_see_a_thing_that_the_hand_hides(gibbsarm):
    Path("eye.py").write_text(HIDDEN_BY_THE_HAND)
    assert gibbsarm("learn", "--task", "push", "--steps", 1, "--out", "run").code == 0
    done = gibbsarm("reach", "run", "--sensor", "eye.py:see", "--to", "0.255,0.08")
    assert done.json["results"][0]["error_mm"] == pytest.approx(80)


def test_records_from_simulation_and_from_a_webcam_are_each_read_in_their_own_units(gibbsarm):
    eye = Eye((0.7, 0.1, 0.5), (-2.3, 0.05, 1.7), Lens(550, 320, 240, 0))
    Path("arm.urdf").write_bytes(urdf_bytes(dataclasses.replace(SO101, fit=Fitted(eye))))
    options = "--task", "push", "--arm", "arm.urdf", "--steps", 10, "--out", "run"
    assert gibbsarm("learn", *options).code == 0
    on_the_arm = stored_skill(Run("run"), physics=False)
    on_the_arm.fixed_parts(None, on_the_arm.learned)
    rows = np.repeat(load_records("run")[-1:], 2)
    rows["tick"][1], rows["sample"][1, :2] = 10, eye.view([(0.255, 0, 0.05)])[0]
    for skill in on_the_arm, Skill.load("run").knowing(on_the_arm.learned):
        places_m = skill.motion("", rows).things[:, 0, :2]
        np.testing.assert_allclose(places_m, [(0.255, 0)] * 2, atol=0.004)


def test_a_thing_that_is_out_of_reach_or_a_camera_that_is_not_fitted_moves_nothing(gibbsarm):
    far = gibbsarm("learn", "--task", "push", "--set", "physics.cubes=[[0.7,0,0]]")
    assert (far.code, "within reach" in far.errors, Path("runs").exists()) == (2, True, False)
    assert load_settings(None, own_task="push", physics=False).sensor.source == "webcam"
    with Arm.simulate() as arm, pytest.raises(BadInputError, match='task="push"'):
        arm.learn("push")


def test_the_tip_never_comes_down_blind_and_a_lost_thing_counts_against_it(gibbsarm):
    Path("eye.py").write_text(
        HIDDEN_FOR_A_WHILE.replace("120 < len(calls) < 300", "len(calls) > 45")
    )
    options = "--task", "push", "--sensor", "eye.py:see", "--set", "physics.cubes=[]"
    assert gibbsarm("learn", *options, "--steps", 900, "--out", "run").json["was_lost"]
    assert load_records("run")["tip"][:, 2].min() > 0.07
    scored = gibbsarm("eval", "run", "--goals", 1, "--min-success", 0.1)
    assert (scored.code, scored.json["goals"], scored.json["success_rate"]) == (1, 1, 0)


def test_it_refuses_to_push_in_mid_air(gibbsarm):
    wall = "limits.keep_out=[[0.33,-0.3,0,0.5,0.3,0.25]]"
    assert "too high to push" in gibbsarm("learn", "--task", "push", "--set", wall).errors


@pytest.mark.parametrize("pan_rad", [0, 1.4])
def test_it_rises_and_parks_only_round_where_the_thing_may_be(make_bench, pan_rad):
    physics = load_settings(None, own_task="push", physics={"cubes": [[0.185, 0.04, 0]]}).physics
    bench = make_bench(start_rad=(pan_rad, *FOLDED_RAD[1:]), physics=physics)
    (bench.folder / "eye.py").write_text("def see(joints_rad):\n    return 0.255, 0, 0")
    done = bench.learn("--task", "push", "--sensor", "eye.py:see", steps=1)
    if not pan_rad:
        assert (done.code, "quarter turn" in done.errors, bench.only_read()) == (3, True, True)
        return
    assert (done.code, bench.arm.world.peak_forces_n["cube"]) == (0, 0)
    bench.assert_parked()


@pytest.mark.wire
def test_a_run_from_simulation_goes_on_over_a_port(make_bench, gibbsarm):
    bench = make_bench(
        start_rad=(1.4, *FOLDED_RAD[1:]), physics=load_settings(None, own_task="push").physics
    )
    Path("eye.py").write_text("def see(joints_rad):\n    return 0.255, 0, 0")
    assert gibbsarm("learn", "--task", "push", "--steps", 20, "--out", "run").code == 0
    done = bench.finish(
        "learn", "--resume", "run", "--sensor", "eye.py:see", "--steps", 160, "--yes"
    )
    assert (done.code, done.json["torque"], done.json["learner_share"] > 0.1) == (0, "off", True)
    assert bench.arm.world.peak_forces_n["table"] == 0
    assert (load_records("run")["hottest_c"][20:] > 15).any()
    assert (
        "Some of this practice was on a serial port"
        in Path(gibbsarm("report", "run").json["report"]).read_text()
    )
