"""Silences, stalls, reboots, heat and overruns, judged by what the servos got."""

import signal
import subprocess

import numpy as np
import pytest
from support.bench import RAD_PER_TICK, ended

from gibbsarm.controller.loop.records import Event
from gibbsarm.storage.records import load_records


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
    bench.assert_fault(result, "bus_silent")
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
    bench.assert_fault(result, "stalled")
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
    bench.assert_fault(result, "torque_lost")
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
    bench.assert_fault(result, "torque_lost")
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
        bench.assert_fault(ended(process), "torque_lost")
    assert not servo.torque_on


def test_a_wild_reading_cannot_make_the_emergency_stop_a_jump(bench):
    with bench.practising() as process:
        servo = bench.servo(0)
        servo.false_position = round(servo.position_tick) + 350
        process.send_signal(signal.SIGUSR1)
        assert ended(process).code == 3
    assert np.abs(np.diff(bench.goals_rad(), axis=0)).max() <= 0.12 + RAD_PER_TICK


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
    bench.assert_fault(result, "overheated")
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
    bench.assert_fault(result, reason)
    # LX-16A servos are asked in rotation, which takes 12 ticks.
    assert len(bench.goals(since_s=spoiled_s)) <= (20 if name == "lx16a" else 7)
    bench.assert_sunk()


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
