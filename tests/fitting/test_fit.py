"""Fits of simulated arms, judged by the true tip."""

import dataclasses
import math
from pathlib import Path

import numpy as np
import pytest
from fit_scenes import box_trial, clear_poses_rad, roughly, so101_trial
from support.arms import ARMS, EXAMPLES
from support.watchers import Camera, Tracker, write_body

from gibbsarm import Arm, BadFit, Unreachable
from gibbsarm.controller import BadInputError
from gibbsarm.controller.fitting.fit import Brief, fit
from gibbsarm.controller.fitting.survey import Survey
from gibbsarm.controller.motion.chain import Chain
from gibbsarm.controller.motion.clearance import Clearance
from gibbsarm.controller.motion.model import ArmModel, Joint, Link, MotionLimits, Solid
from gibbsarm.controller.tasks.goals import home_pose
from gibbsarm.settings import load_settings
from gibbsarm.sim.urdf import load_urdf
from gibbsarm.skills.fitting import Fitting

SO101, BOX = ARMS["so101"], EXAMPLES / "so101-box.toml"
ZEROS_DEGREES = [2, -3, 4, -2, 0]


def worst_error_m(model, body):
    poses_rad = clear_poses_rad(SO101, np.random.default_rng(0))[:100]
    return max(math.dist(Chain(model).tip_m(p), Chain(body).tip_m(p)) for p in poses_rad)


def test_it_finds_zeros_a_tool_and_a_reversed_joint_and_every_command_takes_the_result(gibbsarm):
    body = write_body(Path("body.urdf"), SO101, np.radians(ZEROS_DEGREES), (0.02, 0, 0.03), [2])
    Path("s.toml").write_text('simulated_arm = "body.urdf"\n[sensor]\nsource = "tracker"')
    done = gibbsarm("fit", "s.toml", "--seconds", 20, "--out", "arm.urdf")
    assert (done.code, done.json["by"]) == (0, "geometry")
    joints = done.json["joints"].values()
    assert [joint["reversed"] for joint in joints] == [False, False, True, False, False]
    np.testing.assert_allclose([j["zero_degrees"] for j in joints], ZEROS_DEGREES, atol=0.3)
    assert not any(joint["moved_m"] or joint["sag_degrees"] for joint in joints)
    assert "the zero of wrist_roll" in " ".join(done.json["untold"])
    model = load_urdf(Path("arm.urdf"))
    assert worst_error_m(model, load_urdf(Path(body))) < 0.0015 < 0.3 < worst_error_m(SO101, model)
    assert (model.lower_rad, model.upper_rad) == (SO101.lower_rad, SO101.upper_rad)
    assert [link.solids for link in model.links[:5]] == [link.solids for link in SO101.links[:5]]
    np.testing.assert_allclose(done.json["tool_m"], (0.02, 0, 0.03), atol=0.001)
    assert (model.jaw, model.kit) == (SO101.jaw, "so101")

    assert gibbsarm("move", "s.toml", "--arm", "arm.urdf", "--to", "0.25,0,0.05").code == 0
    assert gibbsarm("learn", "s.toml", "--arm", "arm.urdf", "--steps", 30, "--out", "run").code == 0
    stored = load_settings(Path("run/settings.toml"))
    assert (stored.model, stored.body) == (model, load_urdf(Path(body)))
    before = Path("arm.urdf").read_bytes()
    assert gibbsarm("fit", "s.toml", "--out", "arm.urdf").code == 2
    assert Path("arm.urdf").read_bytes() == before


@pytest.mark.heavy
def test_wild_late_and_hidden_samples_do_not_spoil_a_fit_under_gravity(tmp_path):
    flaws = {"wild_share": 0.1, "late_ticks": 2.4, "hidden_ticks": (100, 220)}
    scored = so101_trial(tmp_path, 0, Tracker, 20, physics=True, **flaws)
    assert scored.error_m < 0.0015 < 0.015 < scored.drawn_error_m
    assert scored.other_reader_m < 1e-9
    assert scored.contact_n == 0


@pytest.mark.heavy
def test_one_camera_does_not_take_small_errors_of_build_for_another_scale(tmp_path):
    assert so101_trial(tmp_path, 200, Camera, 60, built=roughly).error_m < 0.004


@pytest.mark.heavy
def test_an_arm_with_no_urdf_gets_one_and_can_then_be_sent_to_points(tmp_path, gibbsarm):
    scored, reached, _ = box_trial(tmp_path, 0, "so101", 10)
    assert (scored.error_m < 0.002, reached, scored.other_reader_m < 1e-9) == (True, 1, True)
    model, box = (load_settings(None, arm=name).model for name in ("fitted.urdf", "box.toml"))
    assert (model.lower_rad, model.upper_rad) == (box.lower_rad, box.upper_rad)
    with Arm.simulate("fitted.urdf") as arm:
        with pytest.raises(Unreachable, match="joints' limits"):
            arm.move_to(Chain(model).tip_m(np.add(box.upper_rad, [0.8, -0.5, -0.5, 0, 0])))
        with pytest.raises(BadInputError, match="no pointing"):
            arm.move_to(arm.tip_m, pointing="down")
    learned = gibbsarm("learn", "--arm", "fitted.urdf", "--minutes", 1)
    assert learned.json["after"]["success_rate"] > 0.8
    assert "needs the arm's shape" in gibbsarm("learn", "--arm", "fitted.urdf", "--physics").errors


def test_a_camera_finds_the_zeros_of_a_known_arm_within_a_safe_box(tmp_path):
    zeros_degrees = [0, -35, 25, 50, 0]
    body = write_body(tmp_path / "body.urdf", SO101, np.radians(zeros_degrees))
    with Arm.simulate(BOX, simulated_arm=body, sensor="camera") as arm:
        report = arm.fit(40, tmp_path / "arm.urdf", like="so101")
    found = [joint["zero_degrees"] for joint in report.figures["joints"].values()]
    np.testing.assert_allclose(found, zeros_degrees, atol=0.5)
    with Arm.simulate(report.path, simulated_arm=body, sensor="camera") as arm:
        assert arm._settings.model.is_boxed
        tip_m = arm.world.tip_m
        assert math.dist(arm.table_point(arm.look(), tip_m[2]), tip_m) < 0.004


def test_a_marker_need_not_become_the_tip(tmp_path):
    body = write_body(tmp_path / "body.urdf", SO101, np.radians(ZEROS_DEGREES), (0.03, 0, -0.02))
    options = {"simulated_arm": body, "sensor": "tracker"}
    with Arm.simulate(**options) as arm:
        path = arm.fit(out=tmp_path / "arm.urdf", keep_tip=True).path
    np.testing.assert_allclose(load_urdf(path).fit.marker_m, (0.03, 0, -0.02), atol=0.001)
    bare = Chain(load_urdf(Path(write_body(tmp_path / "b.urdf", SO101, np.radians(ZEROS_DEGREES)))))
    with Arm.simulate(path, **options) as arm:
        arm.move_to(goal_m := (0.25, 0.1, 0.1))
        assert math.dist(bare.tip_m(arm.joints_rad), goal_m) < 0.003


@pytest.mark.parametrize(
    ("damage", "figure", "joint"),
    [
        ({"bent": "elbow_flex"}, "tilted_degrees", "wrist_flex"),
        ({"sag_degrees": 4}, "sag_degrees", "shoulder_lift"),
    ],
)
def test_after_damage_the_model_alone_brings_the_true_tip_to_its_goal(
    tmp_path, damage, figure, joint
):
    with Arm.simulate(damage=damage) as arm:
        report, truth = arm.fit(30, tmp_path / "arm.urdf"), arm.world.shape
    assert report.figures["joints"][joint][figure] > 3
    with Arm.simulate(report.path) as arm:
        for goal_m in (0.35, 0.1, 0.1), (0.15, -0.1, 0.3):
            arm.move_to(goal_m)
            assert math.dist(truth.points_m(arm.joints_rad)[-1], goal_m) < 0.003
    for own, drawn in zip(load_urdf(report.path).links, SO101.links, strict=True):
        assert set(own.solids) >= set(drawn.solids)


def test_a_slipping_horn_is_refused_and_nothing_is_written(gibbsarm):
    Path("s.toml").write_text('[damage]\ntick = 150\njammed = "elbow_flex"')
    refused = gibbsarm("fit", "s.toml")
    assert (refused.code, "no horn slips" in refused.json["refused"]) == (1, True)
    assert not Path("fitted.urdf").exists()


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    with Arm.simulate(sensor="tracker") as arm:
        out = tmp_path_factory.mktemp("seen") / "arm.urdf"
        return Fitting(arm._settings, out, 20, None, False).survey(arm._pilot)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda samples: 1000 * samples, "in metres"),
        (lambda samples: 1.5 * samples, "too unlike"),
        (lambda samples: 0.93 * samples, "sensor's scale"),
        (lambda samples: samples * (1, -1, 1), "mirrored"),
        (lambda s: s + 0.04 * (np.arange(len(s)) > 0.9 * len(s))[:, None], "last samples"),
        (lambda samples: 0 * samples, "the very same"),
        (lambda samples: samples[::-1], "misses"),
        (lambda s: s + 0.05 * (np.arange(len(s)) > len(s) / 2)[:, None], "stands still"),
        (lambda s: s + np.random.default_rng(0).normal(0, 0.02, s.shape), "misses"),
    ],
)
def test_samples_that_make_no_sound_model_are_refused(seen, spoil, cause):
    with pytest.raises(BadFit, match=cause):
        fit(Brief(SO101, (640, 480)), dataclasses.replace(seen, samples=spoil(seen.samples)))


@pytest.mark.parametrize(
    ("frames", "marker_m"),
    [
        (4, (0.02, -0.05, 0.018)),
        (4, (-0.008, -0.05, 0.018)),
        (3, (-0.07, 0, 0)),
        (3, (-0.13, 0, 0)),
    ],
)
def test_a_marker_that_is_not_on_the_hand_is_refused(seen, frames, marker_m):
    part = ArmModel("part", (*SO101.chain[:frames], Joint("marker", marker_m)))
    samples = np.array([Chain(part).tip_m(pose[:frames]) for pose in seen.poses_rad()])
    with pytest.raises(BadFit):
        fit(Brief(SO101, (640, 480), keeps_tip=True), dataclasses.replace(seen, samples=samples))


def test_a_tool_stays_guarded_where_it_is_when_the_tip_moves_back(seen):
    pen = dataclasses.replace(
        SO101.chain[-1], link=Link((Solid(((0, 0, 0), (0, 0, 0.05)), 0.004),), True)
    )
    drawn, chain = dataclasses.replace(SO101, chain=(*SO101.chain[:-1], pen)), Chain(SO101)
    samples = np.array(
        [chain.tip_m(p) - 0.04 * chain.tip_rotation(p)[:, 2] for p in seen.poses_rad()]
    )
    model = fit(Brief(drawn, (640, 480)), dataclasses.replace(seen, samples=samples)).model
    gaps_m = [
        Clearance(each, MotionLimits()).gap_m([0, 0.1, 0.1, 1.3, 0]) for each in (model, drawn)
    ]
    assert gaps_m[0] == pytest.approx(gaps_m[1], abs=0.001)
    assert gaps_m[0] < 0


def test_an_arm_in_a_box_is_not_taken_for_one_that_is_upside_down(tmp_path):
    body = write_body(
        tmp_path / "b.urdf", SO101, np.radians([0, -35, 25, 50, 0]), (0, 0, 0), range(5)
    )
    with Arm.simulate(BOX, simulated_arm=body, sensor="tracker") as arm, pytest.raises(BadFit):
        arm.fit(out=tmp_path / "arm.urdf", like="so101")


def test_a_survey_with_no_room_says_so(gibbsarm):
    Path("s.toml").write_text("[limits]\nkeep_out = [[-0.5, -0.5, 0.3, 0.6, 0.5, 0.6]]")
    assert "keep-out boxes" in gibbsarm("fit", "s.toml", "--sensor", "tracker").json["refused"]


def test_a_glimpse_is_refused(seen):
    with pytest.raises(BadFit, match="saw the tip 40 times"):
        fit(Brief(SO101, (640, 480)), seen[:40])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "needs a sensor"),
        (("--sensor", "webcam"), "cannot see the simulated arm"),
        (("--sensor", "tracker", "--seconds", 1), "seconds must be"),
        (("--sensor", "tracker", "--out", "arm.toml"), "new .urdf"),
        (("--sensor", "tracker", "--out", "/proc/a.urdf"), "cannot be written"),
        (("--sensor", "tracker", "--like", "so100"), "is no box"),
        ((EXAMPLES.parent / "pixels.toml",), "one camera cannot"),
        ((EXAMPLES.parent / "pixels.toml", "--like", "open-manipulator-x"), "as many joints"),
    ],
)
def test_what_cannot_be_fitted_is_refused_before_any_motion(gibbsarm, arguments, cause):
    refused = gibbsarm("fit", *arguments)
    assert (refused.code, cause in refused.errors, "stop_reason" in refused.json) == (
        2,
        True,
        False,
    )


@pytest.mark.parametrize("seed", range(3))
def test_until_it_is_fitted_the_survey_is_clear_for_any_arm_that_it_might_be(tmp_path, seed):
    random, limits = (
        np.random.default_rng(seed),
        MotionLimits(keep_out=[[0.2, 0.2, 0, 0.3, 0.3, 0.4]]),
    )
    survey, poses_rad = (
        Survey(SO101, limits, home_rad := home_pose(SO101, limits), seed),
        [home_rad],
    )
    for _ in range(6):
        survey.visited_rad.append(
            next(survey.next_poses(poses_rad[-1], home_rad[None], np.ones(1, bool), 99))
        )
        poses_rad += [*np.linspace(poses_rad[-1], survey.visited_rad[-1], 10)]
    assert np.ptp(poses_rad, axis=0).min() > 0.15
    for _ in range(10):
        zeros_rad, wrong = (
            np.radians(random.choice((-5, 5), 5)),
            np.flatnonzero(random.integers(2, size=5)),
        )
        body = load_urdf(
            Path(write_body(tmp_path / "b.urdf", SO101, zeros_rad, (0, 0, 0.05), wrong))
        )
        assert min(map(Clearance(body, limits).gap_m, poses_rad)) > 0
