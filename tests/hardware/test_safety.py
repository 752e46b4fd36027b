"""One or more tests for each row of the table in docs/safety.md, judged by what the servos got."""

import dataclasses
import os
import shlex
import signal
import subprocess
import sys

import numpy as np
import pytest
from support.arms import ARMS
from support.bench import RAD_PER_TICK, ended
from support.processes import running

from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.loop.records import Event
from gibbsarm.rigs.emulated import made_up_calibration
from gibbsarm.storage.records import load_records

CAPS = {
    "lx16a": {},
    "feetech": {41: 170, 46: 1272, 48: 700},
    "dynamixel": {108: 70, 112: 82, 100: 620},
}


def assert_saved(bench, result):
    saved = Checkpoint.read(bench.run / "checkpoint.gibbs")
    assert saved.arrays["loop/ticks"][0] == result.json["steps"] > 0


def assert_fault(bench, result, reason):
    assert (result.code, result.json["stop_reason"]) == (3, reason), result.errors
    assert_saved(bench, result)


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


def test_if_the_host_dies_the_last_goal_is_near_and_the_watchdog_trips(any_bench):
    bench = any_bench
    with bench.practising() as process:
        bench.wait_ticks(10)
        process.kill()
        process.wait()
    pose_rad = bench.arm.pose_rad
    bench.sleep(0.8)
    np.testing.assert_allclose(bench.arm.pose_rad, pose_rad, atol=0.13)
    assert bench.least_gap_m(np.array([bench.arm.pose_rad])) > 0
    if bench.arm.model.name == "open-manipulator-x":
        assert [servo.get(98) for servo in bench.servos.values()] == [255] * 5

    # The next run finds the arm in mid-air. It must work, and must not drop the arm there.
    result = bench.finish("learn", "--resume", bench.run, "--steps", 10, "--yes")
    assert (result.code, result.json["stalls"], result.json["torque"]) == (0, 0, "holding")
    bench.assert_holding()


def test_a_short_silence_holds_and_a_long_one_latches(any_bench):
    bench = any_bench
    with bench.practising() as process:
        bench.servo(2).silent = True
        silent_s = bench.now()
        bench.sleep(0.17)
        bench.servo(2).silent = False
        heard_s = bench.now()
        bench.wait_ticks(10)
        bench.servo(2).silent = True
        latch_s = bench.now()
        result = ended(process)
    assert len([goal for goal in bench.goals(since_s=silent_s) if goal.time_s < heard_s]) <= 1
    assert len(bench.goals(since_s=heard_s)) >= 5
    assert len(bench.goals(since_s=latch_s)) <= 1
    assert_fault(bench, result, "bus_silent")
    assert f"servo {bench.servo(2).id}" in result.json["error"]
    records = load_records(bench.run)
    last_good = records[records["events"] & Event.BAD_REPLY == 0][-1]
    assert 0.5 <= (records["due_ns"][-1] - last_good["due_ns"]) / 1e9 < 0.7
    bench.assert_sunk()
    assert result.json["servo_torque"][str(bench.servo(2).id)] == result.json["torque"] == "unknown"


def test_a_stall_is_backed_off_and_repeated_stalls_latch(any_bench):
    bench = any_bench
    with bench.practising() as process:
        for place in (0, 1, 2):
            bench.servo(place).jam()
        result = ended(process)
    assert_fault(bench, result, "stalled")
    assert result.json["stalls"] == 3 + 1  # the last as it tried to park
    longest = 0
    for place in (0, 1, 2):
        leads_rad = [abs(w.value - w.position_tick) * bench.tick_rad for w in bench.goals(place)]
        straining = "".join("!" if lead > 0.1 else " " for lead in leads_rad)
        longest = max([longest, *map(len, straining.split())])
        assert leads_rad[-1] < 0.1
    assert 3 <= longest <= 12  # ticks of 50 ms
    bench.assert_sunk()


def test_a_joint_blocked_just_short_of_its_goal_lets_up_within_a_second(bench):
    bench.servo(0).stops_tick = (0, bench.servo(0).position_tick + np.radians(2) / bench.tick_rad)
    with bench.command("jog", "--yes", stdin=subprocess.PIPE) as process:
        process.stdin.write("+++")  # 6°
        process.stdin.flush()

        def pressing():
            return [w for w in bench.goals() if (w.value - w.position_tick) * bench.tick_rad > 0.04]

        bench.wait_until(pressing)
        bench.sleep(2)
        assert pressing()[-1].time_s - pressing()[0].time_s < 1
        assert abs(bench.goals()[-1].value - bench.servo(0).position_tick) * bench.tick_rad < 0.04


def test_a_jam_at_the_rest_pose_lets_up_and_stops(make_bench):
    bench = make_bench(start_rad=None)
    bench.servo(1).jam()
    result = bench.learn()
    assert (result.code, result.json["stop_reason"], result.json["stalls"]) == (3, "blocked", 1)
    assert bench.goals(place=1)[-1].value == pytest.approx(bench.servo(1).position_tick, abs=1)
    bench.assert_parked()


@pytest.mark.parametrize("stop", ["fault flag", "emergency stop on a silent bus"])
def test_no_stop_leaves_a_joint_pressing(bench, stop):
    with bench.practising() as process:
        jammed_s, servos = bench.now(), [bench.servo(place) for place in range(5)]
        for servo in servos:
            servo.jam()

        def leads_tick():
            return [abs(servo.get(42, 2) - servo.position_tick) for servo in servos]

        if stop == "fault flag":
            servos[0].fault_bits = 0x08
        else:
            bench.wait_until(lambda: max(leads_tick()) > 70)
            bench.sleep(0.06)
            servos[4].silent = True
            process.send_signal(signal.SIGUSR1)
        assert ended(process).code == 3
    assert max(abs(w.value - w.position_tick) for w in bench.writes(42, since_s=jammed_s)) > 65
    servos = [servo for servo in servos if not servo.silent]  # which might be limp
    assert max(leads_tick()) <= 0.8 * 0.12 / RAD_PER_TICK + 1


@pytest.mark.parametrize("name", ["so101", "lx16a"])
def test_a_servo_that_reboots_gets_no_goal(make_bench, name):
    bench = make_bench(name)
    with bench.practising() as process:
        servo = bench.servo(1)
        servo.silent = True
        bench.sleep(0.15)
        servo.reboot()
        servo.position_tick += 0.38 / bench.tick_rad
        rebooted_s, servo.silent = bench.now(), False
        result = ended(process)
    assert_fault(bench, result, "torque_lost")
    assert not bench.goals(since_s=rebooted_s)


@pytest.mark.parametrize(
    ("name", "place", "fault_bits", "cause"),
    [
        ("so101", 5, 0, "reboot"),  # the gripper
        ("open-manipulator-x", 1, 0, "reboot"),
        ("open-manipulator-x", 1, 0x20, "overload"),
    ],
)
def test_a_limp_servo_is_named_with_its_cause(make_bench, name, place, fault_bits, cause):
    bench = make_bench(name)
    with bench.practising() as process:
        servo = bench.servo(place)
        servo.fault_bits = fault_bits
        if not fault_bits:
            servo.reboot()
        result = ended(process)
    assert_fault(bench, result, "torque_lost")
    assert (result.json["torque"], result.json["limp_servos"]) == ("off", [servo.id])
    assert f"servo {servo.id} is limp" in result.json["error"]
    assert cause in result.json["error"]
    assert "The arm is holding" not in result.errors
    assert not servo.torque_on


@pytest.mark.parametrize("ending", [signal.SIGUSR1, signal.SIGINT, "silence"])
def test_no_ending_wakes_servos_that_rebooted_while_straining(bench, ending):
    with bench.practising() as process:
        bench.servo(0).position_tick += 200
        bench.servo(0).jam()
        seen = len(bench.goals())
        bench.wait_until(lambda: len(bench.goals()) >= seen + 2)
        for servo in bench.servos.values():
            servo.silent = ending == "silence"
            servo.reboot()
        bench.sleep(0.15)
        if ending != "silence":
            process.send_signal(ending)
        assert ended(process).code == 3
    assert not any(bench.torques())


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


def test_an_lx16a_that_goes_limp_without_missing_a_reply_gets_no_goal(make_bench):
    bench = make_bench("lx16a")
    with bench.practising() as process:
        servo, update = bench.servo(1), bench.servo(1).update_sensors

        def fall_just_before_a_position_read():
            if bench.arm.bus.requests[-1][1] == 28:
                servo.reboot()
                servo.position_tick += 80
                servo.update_sensors = update
            update()

        servo.update_sensors = fall_just_before_a_position_read
        assert_fault(bench, ended(process), "torque_lost")
    assert not servo.torque_on


def test_a_wild_reading_cannot_make_the_emergency_stop_a_jump(bench):
    with bench.practising() as process:
        servo = bench.servo(0)
        servo.false_position = round(servo.position_tick) + 350
        process.send_signal(signal.SIGUSR1)
        assert ended(process).code == 3
    assert np.abs(np.diff(bench.goals_rad(), axis=0)).max() <= 0.12 + RAD_PER_TICK


def test_a_sagging_arm_still_rises(make_bench):
    bench = make_bench(start_rad=(0.188, -1.728, 1.534, 1.194, 0.081))
    for place, sag_rad in ((1, 0.04), (2, 0.04), (3, 0.012)):
        bench.servo(place).sag_ticks = sag_rad / RAD_PER_TICK
    with bench.practising() as process:
        process.kill()
    assert np.abs(bench.poses_rad()).max(axis=1).min() < 0.03


def test_ctrl_c_on_the_way_up_turns_back(make_bench):
    bench = make_bench(start_rad=None)
    with bench.command(*bench.learn_arguments(100)) as process:
        bench.wait_until(lambda: bench.arm.pose_rad[1] > -1.5)
        process.send_signal(signal.SIGINT)
        assert ended(process).code == 130
    assert bench.goals_rad()[:, 1].max() < -1.2
    bench.assert_parked()


def test_a_warm_arm_parks_rests_and_goes_on(any_bench):
    bench = any_bench
    with bench.practising("--unattended", steps=50) as process:
        bench.servo(1).temperature_c = 55
        bench.wait_until(lambda: not any(bench.torques()))
        bench.assert_parked()
        assert bench.ticks() < 40
        bench.servo(1).temperature_c = 52
        bench.sleep(0.5)
        resting_s = bench.now()
        bench.sleep(1)
        assert not bench.writes(since_s=resting_s)
        bench.servo(1).temperature_c = 45
        result = ended(process)
    assert (result.code, result.json["steps"]) == (0, 50)
    bench.assert_gentle()
    bench.assert_parked()


def test_one_wild_temperature_is_ignored(any_bench):
    bench = any_bench
    with bench.practising(steps=30) as process:
        servo, update = bench.servo(1), bench.servo(1).update_sensors

        def glitch_once():
            if bench.bus != "lx16a" or bench.arm.bus.requests[-1][1] == 26:
                servo.temperature_c, servo.update_sensors = 150, update
            update()
            servo.temperature_c = 30

        servo.update_sensors = glitch_once
        assert ended(process).code == 0
    assert servo.update_sensors == update
    assert [write.value for write in bench.writes(bench.kind.torque_address, place=0)] == [1, 0]


@pytest.mark.parametrize("blocked", [False, True])
def test_an_overheated_arm_parks_if_it_can_and_always_lets_go(any_bench, blocked):
    bench = any_bench
    with bench.practising() as process:
        bench.wait_ticks(10)
        bench.servo(-1).temperature_c = 65
        for servo in bench.servos.values() if blocked else ():
            servo.jam()
        result = ended(process)
    assert_fault(bench, result, "overheated")
    assert not any(bench.torques())
    bench.assert_no_goal_after_torque_off()
    assert np.allclose(bench.arm.pose_rad, bench.start_rad, atol=0.03) != blocked


@pytest.mark.parametrize(
    ("name", "attribute", "value", "reason"),
    [
        ("so101", "voltage_v", 9.9, "low_voltage"),
        ("so101", "fault_bits", 0x20, "servo_fault"),
        ("open-manipulator-x", "voltage_v", 9.9, "low_voltage"),
        ("lx16a", "voltage_v", 6, "low_voltage"),
    ],
)
def test_a_sagging_supply_or_a_fault_flag_stops_and_sinks(
    make_bench, name, attribute, value, reason
):
    bench = make_bench(name)
    with bench.practising() as process:
        setattr(bench.servo(3), attribute, value)
        spoiled_s = bench.now()
        result = ended(process)
    assert_fault(bench, result, reason)
    # LX-16A servos are asked in rotation, which takes 12 ticks.
    assert len(bench.goals(since_s=spoiled_s)) <= (20 if name == "lx16a" else 7)
    bench.assert_sunk()


def assert_stopped_within_a_tick(bench, since_s):
    goals = bench.goals(since_s=since_s)
    assert len(goals) <= 2  # one already on its way, then the hold
    bench.assert_holding()


def test_sigusr1_holds_within_a_tick(any_bench):
    bench = any_bench
    with bench.practising() as process:
        process.send_signal(signal.SIGUSR1)
        sent_s = bench.now()
        result = ended(process)
    assert_fault(bench, result, "emergency_stop")
    assert_stopped_within_a_tick(bench, sent_s)
    for place in range(len(bench.joints)):
        assert abs(bench.goals(place)[-1].value - bench.goals(place)[-1].position_tick) < 25


@pytest.mark.parametrize("trigger", [b" ", b"\x13", b"\x1a", b"\x1c", "signal"], ids=repr)
@pytest.mark.wire
def test_the_emergency_stop_works_while_python_hangs(bench, trigger):
    script = """if 1:
        import ctypes, fcntl, signal, sys, termios
        from gibbsarm import cli
        fcntl.ioctl(0, termios.TIOCSCTTY)
        def hang(*_):
            print("hanging", file=sys.stderr, flush=True)
            while True:
                ctypes.PyDLL(None).system(b"sleep 4")  # keeps the GIL
        signal.signal(signal.SIGUSR2, hang)
        cli.run(sys.argv[1:])
    """
    keyboard, terminal = os.openpty()
    wiring = "--port", bench.arm.port, "--calibration", bench.calibration
    command = [sys.executable, "-c", script, *map(str, (*bench.learn_arguments(9999), *wiring))]
    options = {"stdin": terminal, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            bench.wait_until(lambda: bench.ticks() > 3)
            process.send_signal(signal.SIGUSR2)
            assert any("hanging" in line for line in process.stderr)
            hung_s = bench.now()
            bench.wait_until(lambda: len(bench.goals(since_s=hung_s)) > 8, seconds=3)
            if trigger != "signal":
                os.write(keyboard, trigger)
            else:
                process.send_signal(signal.SIGUSR1)
            sent_s = bench.now()
            bench.sleep(0.5)
            assert_stopped_within_a_tick(bench, sent_s)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            os.close(keyboard)
            os.close(terminal)


@pytest.mark.parametrize(
    ("name", "number"),
    [("so101", signal.SIGINT), ("open-manipulator-x", signal.SIGTERM), ("lx16a", signal.SIGHUP)],
)
@pytest.mark.wire
def test_a_signal_saves_parks_and_lets_go(make_bench, name, number):
    bench, rate_hz = make_bench(name), 10 if name == "lx16a" else 20  # it is read servo by servo
    with bench.practising("--rate", rate_hz) as process:
        process.send_signal(number)
        result = ended(process)
    assert (result.code, result.json["torque"]) == (128 + number, "off")
    assert_saved(bench, result)
    assert np.diff(bench.raised_at()).max() > 3  # it left the raised pose, and came back through it
    bench.assert_gentle(rate_hz)
    bench.assert_parked()


@pytest.mark.wire
def test_a_second_ctrl_c_saves_and_holds(bench):
    with bench.practising() as process:
        bench.wait_ticks(10)
        process.send_signal(signal.SIGINT)
        assert any("Parking" in line for line in process.stderr)
        servo, read = bench.servo(0), bench.servo(0).read
        wild = iter([b"\x96"])  # 150 °C, once: no reason to drop the arm
        servo.read = lambda *span: (span == (63, 1) and next(wild, None)) or read(*span)
        process.send_signal(signal.SIGINT)
        result = ended(process)
    assert (result.code, result.json["torque"]) == (130, "holding")
    assert_saved(bench, result)
    bench.assert_holding()
    with running(*shlex.split(result.errors.split("then run: gibbsarm")[1].split("\n")[0])) as hint:
        assert hint.wait() == 0
    assert not any(bench.torques())


def test_a_blocked_way_to_rest_lets_up_and_sinks(make_bench):
    bench = make_bench(start_rad=(0.6, 0, 0, 0, 0))
    with bench.practising(steps=12) as process:
        bench.servo(0).stops_tick = (0, 2048 + 0.45 / RAD_PER_TICK)
        bench.servo(0).position_tick = min(bench.servo(0).position_tick, 2300)
        result = ended(process)
    assert_fault(bench, result, "blocked")
    assert abs(bench.goals()[-1].value - bench.servo(0).position_tick) * RAD_PER_TICK < 0.04
    bench.assert_sunk()


def test_a_taught_rest_pose_is_where_it_parks(make_bench):
    calibration = made_up_calibration(ARMS["so101"])
    servos = [
        dataclasses.replace(servo, rest_tick=max(2048 - 200, servo.min_tick))
        for servo in calibration.servos
    ]
    bench = make_bench(calibration=dataclasses.replace(calibration, servos=servos), file="arm.toml")
    assert bench.learn(steps=5).code == 0
    bench.assert_parked([-200 * RAD_PER_TICK] * 5)


@pytest.mark.wire
def test_an_overrun_skips_whole_periods_and_is_not_learned_from(bench):
    with bench.practising(steps=30) as process:
        process.send_signal(signal.SIGSTOP)
        bench.sleep(0.16)
        process.send_signal(signal.SIGCONT)
        result = ended(process)
    records = load_records(bench.run)
    late = records[records["skipped_periods"] > 0]
    assert result.json["overruns"] == len(late) >= 1
    assert (np.diff(records["due_ns"]) == 50_000_000 * (1 + records["skipped_periods"][1:])).all()
    assert not late["reward"].any()
    assert (late["events"] & (Event.AFTER_BREAK | Event.BAD_REPLY)).all()
    bench.assert_gentle()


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
