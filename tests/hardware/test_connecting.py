"""Checks before torque, the rise and each goal's limits, judged by what the servos got."""

import os

import numpy as np
import pytest
from support.bench import RAD_PER_TICK, ended

from gibbsarm.storage.records import load_records

CAPS = {
    "lx16a": {},
    "feetech": {41: 170, 46: 1272, 48: 700},
    "dynamixel": {108: 70, 112: 82, 100: 620},
}


def test_connecting_sets_caps_then_goal_then_torque_and_no_eeprom(any_bench):
    bench, kind = any_bench, any_bench.kind
    assert bench.learn().code == 0
    for place in range(len(bench.servos)):
        writes = bench.writes(place=place)
        addresses = [write.address for write in writes]
        first_goal = addresses.index(kind.goal_address)
        caps = {write.address: write.value for write in writes[:first_goal]}
        assert caps.items() >= CAPS[bench.bus].items()
        assert writes[first_goal].value == round(writes[first_goal].position_tick)
        assert first_goal < addresses.index(kind.torque_address)
        assert not any(address in kind.stored_addresses for address in addresses)
    assert len({write.value for write in bench.goals(place=-1)}) == 1  # the gripper holds still
    bench.assert_parked()


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("so101", lambda servo: servo.put(3, 2, 1284), "model 1284"),
        ("so101", lambda servo: servo.put(33, 1, 1), "mode 1"),
        ("so101", lambda servo: servo.put(31, 2, 5), "homing offset 5"),
        ("so101", lambda servo: servo.put(9, 2, 700), "range (700"),
        ("so101", lambda servo: setattr(servo, "voltage_v", 3.9), "3.9 V"),
        ("so101", lambda servo: setattr(servo, "fault_bits", 0x20), "overload"),
        ("so101", lambda servo: setattr(servo, "temperature_c", 58), "58 °C"),
        ("so101", lambda servo: setattr(servo, "position_tick", 3900), "outside its calibrated"),
        ("open-manipulator-x", lambda servo: servo.put(11, 1, 0), "mode 0"),
        ("open-manipulator-x", lambda servo: servo.put(10, 1, 1), "drive mode 1"),
        ("open-manipulator-x", lambda servo: servo.put(10, 1, 4), "time-based"),
        ("open-manipulator-x", lambda servo: setattr(servo, "voltage_v", 17), "17.0 V"),
        ("lx16a", lambda servo: servo.answers.update({30: b"\1\0\0\0"}), "mode 1"),
        ("lx16a", lambda servo: servo.answers.update({19: b"\xf6"}), "homing offset -10"),
        ("lx16a", lambda servo: setattr(servo, "false_position", -12), "reads -12"),
        ("lx16a", lambda servo: setattr(servo, "voltage_v", 4.2), "4.2 V"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unfit_servo_is_named_and_nothing_is_written(make_bench, name, spoil, cause):
    bench = make_bench(name)
    spoil(bench.servo(1))
    result = bench.learn()
    assert result.code == 3
    assert f"servo {bench.servo(1).id} " in result.json["error"]
    assert cause in result.json["error"]
    assert bench.only_read()
    assert not bench.run.exists()


def test_a_start_deep_under_the_table_is_taken_for_a_wrong_calibration(make_bench):
    bench = make_bench(start_rad=(0, 1.5, 0, 0, 0))
    assert "under the table" in bench.learn().json["error"]
    assert bench.only_read()


def test_a_folded_arm_rises_slowly_inward_and_retraces_its_path(make_bench):
    bench = make_bench(start_rad=None)
    assert bench.learn(steps=10).code == 0
    goals, model = bench.goals_rad(), bench.arm.model
    outside = np.maximum(model.lower_rad - goals, goals - model.upper_rad).max(axis=1)
    assert outside.max() < 0.02  # the limits lie 0.05 inside the hard stops
    raised = bench.raised_at()
    rise, descent = goals[: raised[0] + 1], goals[raised[-1] :]
    for path in (rise, descent):
        # A slow step, and as much again while the allowance for sag changes.
        steps = np.abs(np.diff(path, axis=0)).max(axis=1)
        assert steps.max() <= 0.5 * 0.075 + RAD_PER_TICK
        assert np.percentile(steps, 90) <= 0.25 * 0.075 + 2 * RAD_PER_TICK
    assert np.abs(descent[:, None] - rise).max(axis=2).min(axis=1).max() < 0.04
    assert outside[raised[0] : raised[-1]].max() < 0
    assert len(raised) > 1
    np.testing.assert_allclose(goals[-1], bench.start_rad, atol=RAD_PER_TICK)
    bench.assert_parked()


def test_every_goal_is_limited_and_clear(bench):
    box = [0.15, 0.06, 0.0, 0.4, 0.3, 0.5]
    # Goals drawn for a thin arm over the whole range, with the table raised, press on everything.
    (bench.folder / "hard.toml").write_text(
        f"[limits]\ntable_z_m = 0.03\nkeep_out = [{box}]\n[task]\ngoal_joint_share = 1\n"
        "goal_min_x_m = -1\ncentring = 0\n[controller]\ntemperature = 3"
    )
    bench.servo(0).position_tick = 2048 + 100
    bench.start_rad = np.array(bench.arm.pose_rad)
    assert bench.learn("hard.toml", steps=300).code == 0
    goals, model = bench.goals_rad(), bench.arm.model
    # The guard's goals keep to the limits, and their commands to the margin that sag may use.
    for angles_rad, past_rad in (load_records(bench.run)["goals_rad"], 1e-9), (goals, 0.05):
        assert (model.lower_rad - angles_rad).max() < past_rad
        assert (angles_rad - model.upper_rad).max() < past_rad
    bench.assert_gentle()
    steps = np.diff(goals, axis=0)
    assert (np.abs(steps[1:]) - np.abs(steps[:-1])).max() <= 0.05 + 0.01  # of sag
    assert 0 < bench.least_gap_m(goals, table_z_m=0.03, keep_out=[box]) < 0.012
    assert (load_records(bench.run)["events"] & 7).any()
    bench.assert_parked()


def test_a_gripper_keeps_its_grip(bench):
    gripper = bench.servo(-1)
    gripper.position_tick += 200
    gripper.jam()
    gripper.write(42, (2060).to_bytes(2, "little"))
    with bench.practising() as process:
        process.kill()
    assert {write.value for write in bench.goals(place=-1)} == {2060}


def test_a_joint_well_past_its_servos_limit_is_not_pulled_in(bench):
    bench.servo(4).position_tick = bench.joints[4].min_tick - np.radians(4) / bench.tick_rad
    assert "outside its calibrated" in bench.learn().json["error"]
    assert bench.only_read()


def test_a_sagging_arm_still_rises(make_bench):
    bench = make_bench(start_rad=(0.188, -1.728, 1.534, 1.194, 0.081))
    for place, sag_rad in ((1, 0.04), (2, 0.04), (3, 0.012)):
        bench.servo(place).sag_ticks = sag_rad / RAD_PER_TICK
    with bench.practising() as process:
        process.kill()
    assert np.abs(bench.poses_rad()).max(axis=1).min() < 0.03


@pytest.mark.wire
def test_it_asks_first_and_never_falls_back_to_simulation(bench, gibbsarm):
    assert "--yes" in bench.finish("learn").json["error"]
    keyboard, terminal = os.openpty()
    with bench.command("learn", stdin=terminal) as process:
        os.write(keyboard, b"n\n")
        assert ended(process).code == 2
    os.close(keyboard)
    os.close(terminal)
    assert bench.only_read()
    assert gibbsarm("learn", "--calibration", bench.calibration).code == 2
    missing = gibbsarm("learn", "--port", "no-port", "--calibration", bench.calibration, "--yes")
    assert missing.code == 3
    assert "does not exist" in missing.errors
    assert not (bench.folder / "runs").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(("--servo", "ideal"), "--servo"), (("--physics",), "--physics"), (("cm.toml",), "metres")],
)
def test_a_setting_that_would_do_nothing_is_refused(bench, arguments, cause):
    (bench.folder / "cm.toml").write_text("[limits]\nkeep_out = [[15, 5, 0, 30, 20, 25]]")
    result = bench.learn(*arguments)
    assert (result.code, cause in result.json["error"]) == (2, True)
    assert not bench.arm.bus.requests


def test_a_dry_run_writes_nothing_but_read_requests(any_bench):
    result = any_bench.learn("--dry-run", steps=20)
    assert (result.code, result.json["steps"]) == (0, 20)
    assert any_bench.only_read()
    assert not any_bench.run.exists()
