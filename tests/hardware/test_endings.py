"""How a session ends, with a user at the terminal and with nobody there."""

import errno
import fcntl
import os
import signal
import termios
import threading

import numpy as np
import pytest
from support.bench import ended
from support.processes import wait_until

from gibbsarm.cli.console import Console
from gibbsarm.controller.loop.task import Outcome, Task
from gibbsarm.firmware_bridge.emulator.lockstep import LockstepPort
from gibbsarm.rigs.arm_session import State, open_session
from gibbsarm.rigs.attendant import Attendant
from gibbsarm.rigs.wiring import Venue, Wiring
from gibbsarm.settings import RunSettings
from gibbsarm.storage.run import Run


def await_question(bench, process):
    bench.wait_until(lambda: process.session.state == State.FAULTED)
    bench.sleep(0.5)


def leave_holding(bench):
    for servo in bench.servos.values():
        servo.write(servo.torque_address, b"\x01")


def test_repeated_stalls_park_the_arm_once_its_way_is_free(bench):
    with bench.practising() as process:
        for place in (0, 1, 2):
            bench.servo(place).jam()
        bench.wait_until(lambda: process.session.rig.loop.monitor.stalls == 3)
        for place in (0, 1, 2):
            bench.servo(place).free()
        result = ended(process)
    assert (result.code, result.json["stop_reason"], result.json["torque"]) == (3, "stalled", "off")
    bench.assert_parked()


def test_divergence_parks(bench):
    wild = "[controller]\nstep_size = 2\ndiscount = 0\nsmoothing = 1\ntiles = 64"
    (bench.folder / "wild.toml").write_text(f"{wild}\n[task]\nhindsight_updates = 500")
    assert bench.learn("wild.toml", steps=2000).json["stop_reason"] == "diverged"
    bench.assert_parked()


def test_an_arm_that_cannot_park_holds_until_its_user_has_hold_of_it(bench):
    with bench.practising(stdin="terminal") as process:
        bench.servo(1).fault_bits = 0x20
        await_question(bench, process)
        process.type("r\n \npark\n")
        bench.sleep(30)
        bench.assert_holding()
        process.type("release\n")
        result = ended(process)
    assert (result.code, result.json["stop_reason"]) == (3, "servo_fault")
    assert set(result.json["servo_torque"].values()) == {"off"}
    assert "Take hold of it" in result.errors
    assert "sinks" not in result.errors


@pytest.mark.parametrize("trouble", ["fault", "emergency stop"])
@pytest.mark.parametrize("then", ["heat", signal.SIGHUP])
def test_a_holding_arm_is_watched_and_never_left_hot(bench, trouble, then):
    with bench.practising(stdin="terminal") as process:
        if trouble == "fault":
            bench.servo(1).fault_bits = 0x20
        else:
            process.type(" ")
        await_question(bench, process)
        bench.servo(2).temperature_c = 80 if then == "heat" else 56
        if then != "heat":
            process.send_signal(then)
        result = ended(process)
    assert (result.code, result.json["torque"]) == (3, "off")
    bench.assert_sunk()


@pytest.mark.parametrize(
    ("answer", "torque"), [("park", "off"), ("release", "off"), ("leave", "holding")]
)
def test_after_an_emergency_stop_the_user_chooses(bench, answer, torque):
    with bench.practising(stdin="terminal") as process:
        bench.wait_ticks(20)
        process.type("release\npark\n")  # keys hit in a panic are no answer
        await_question(bench, process)
        asked_s = bench.now()
        bench.sleep(5)
        assert all(bench.torques())
        assert not bench.goals(since_s=asked_s)
        process.type(f"{answer}\n")
        result = ended(process)
    assert (result.code, result.json["stop_reason"]) == (3, "emergency_stop")
    assert (result.json["torque"], any(bench.torques())) == (torque, torque == "holding")
    assert bool(bench.goals(since_s=asked_s)) == (answer == "park")
    if answer == "park":
        bench.assert_parked()


def test_with_nobody_there_a_warm_arm_parks_and_stays_down(bench):
    with bench.practising() as process:
        bench.servo(1).temperature_c = 55
        bench.sleep(0.5)
        bench.servo(1).temperature_c = 30
        result = ended(process)
    assert "servo 2 is at 55 °C" in result.json["error"]
    assert (result.code, result.json["stop_reason"], result.json["torque"]) == (3, "warm", "off")
    bench.assert_parked()


@pytest.mark.parametrize(("answer", "code"), [("rise", 0), ("stop", 3)])
def test_a_cooled_arm_rises_only_when_told_to(bench, answer, code):
    with bench.practising(steps=60, stdin="terminal") as process:
        bench.servo(1).temperature_c = 55
        bench.wait_until(lambda: not any(bench.torques()))
        bench.sleep(1)
        bench.servo(1).temperature_c = 48
        bench.sleep(60)
        assert not any(bench.torques())
        process.type(f"{answer}\n")
        result = ended(process)
    assert (result.code, result.json["steps"] == 60) == (code, code == 0)
    bench.assert_parked()


@pytest.mark.parametrize("when", ["before", "while it asks", "during"])
def test_a_hot_arm_that_was_left_holding_sinks_and_gets_its_drive_back(bench, monkeypatch, when):
    def heat(*_):
        bench.servo(1).temperature_c = 57

    leave_holding(bench)
    if when == "before":
        heat()
    if when == "while it asks":
        monkeypatch.setattr(Console, "consent", heat)
    with bench.command(*bench.learn_arguments(100)) as process:
        bench.wait_until(lambda: process.poll() is not None or bench.ticks() > 5)
        heat()
        assert ended(process).code == 3
    assert not any(bench.torques())
    assert 1 in [write.value for write in bench.writes(48)]
    assert {servo.get(48, 2) for servo in bench.servos.values()} == {1000}


def test_one_wild_temperature_at_the_start_sinks_nothing(bench):
    servo, read, wild = bench.servo(1), bench.servo(1).read, iter([150])
    leave_holding(bench)

    def glitching(address, size):
        servo.temperature_c = next(wild, 30)
        return read(address, size)

    servo.read = glitching
    assert "150 °C" in bench.learn().json["error"]
    assert bench.only_read()


def test_a_hot_dynamixel_arm_of_a_killed_run_sinks_with_nobody_to_ask(make_bench):
    bench, caps = make_bench("open-manipulator-x"), set()
    with bench.practising() as process:
        process.kill()
    bench.sleep(2)
    bench.servo(1).temperature_c = 56
    with bench.command("learn", "--resume", bench.run) as process:
        bench.wait_until(lambda: caps.add(bench.servo(1).get(100, 2)) or process.poll())
    assert len(caps) > 50
    assert not any(bench.torques())


def test_an_arm_left_holding_keeps_enough_drive_whatever_it_was_found_with(bench):
    bench.servo(1).put(48, 2, 5)
    with bench.practising() as process:
        process.send_signal(signal.SIGUSR1)
        assert ended(process).json["torque"] == "holding"
    assert bench.servo(1).get(48, 2) == 700


def test_a_question_is_shown_while_the_disk_hangs_and_outlasts_its_failure(bench, monkeypatch):
    gives_up = threading.Event()

    def hang_then_fail(*_):
        gives_up.wait(30)
        raise OSError(errno.EIO, "Input/output error")

    with bench.practising(stdin="terminal") as process:
        monkeypatch.setattr(Run, "save", hang_then_fail)
        bench.servo(1).fault_bits = 0x20
        await_question(bench, process)
        wait_until(lambda: "Take hold of it" in process.errors, seconds=20)
        gives_up.set()
        wait_until(lambda: process.session._stops)
        bench.servo(1).temperature_c = 60
        bench.sleep(20)
        bench.assert_holding()
        wait_until(lambda: "at 60 °C" in process.errors, seconds=20)


def test_parking_again_goes_on_down_the_same_way(make_bench):
    bench = make_bench(start_rad=(-0.6, 0.3, 0, 0, 0))
    with bench.command("jog", "--yes", stdin="terminal") as process:
        bench.wait_until(lambda: process.session and process.session.state == State.WORKING)
        for key in "2" + "-" * 10 + "1" + "+" * 15 + "2" + "+" * 10 + "3+q":
            process.type(key)
            bench.sleep(0.3)
        bench.wait_until(lambda: bench.arm.pose_rad[0] < -0.58 and bench.arm.pose_rad[1] > 0.1)
        process.type(" ")
        await_question(bench, process)
        asked_s = bench.now()
        process.type("park\n")
        ended(process)
    assert np.ptp([goal.value for goal in bench.goals(since_s=asked_s)]) < 15
    bench.assert_parked()


def test_an_arm_that_began_in_mid_air_is_parked_there_after_an_emergency_stop(bench):
    leave_holding(bench)
    with bench.practising(stdin="terminal") as process:
        process.type(" ")
        await_question(bench, process)
        process.type("park\n")
        assert ended(process).json["torque"] == "holding"
    np.testing.assert_allclose(bench.arm.pose_rad, bench.start_rad, atol=0.05)


@pytest.mark.wire
def test_a_closed_terminal_parks_and_exits_as_a_hang_up(bench):
    keyboard, terminal = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    own = {"start_new_session": True, "preexec_fn": lambda: fcntl.ioctl(0, termios.TIOCSCTTY)}
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    with bench.practising(**streams, **own, env=buffered) as process:
        os.close(terminal)
        os.close(keyboard)
        assert process.wait(60) == 128 + signal.SIGHUP
    bench.assert_parked()


@pytest.fixture
def session(bench, monkeypatch):
    """On its own, with a clock that runs freely."""

    def open_port(_device, baud):
        return LockstepPort(bench.arm.adapter, baud, bench.now, bench.pass_time)

    monkeypatch.setattr("gibbsarm.rigs.wiring.open_port", open_port)
    with Venue(Wiring(bench.arm.port, bench.calibration)).open_rig(RunSettings()) as rig:
        yield open_session(rig, Attendant())


def test_a_session_rises_once_for_many_jobs_and_parks_after_an_exception(bench, session):
    with pytest.raises(KeyError), session:  # noqa: PT012
        assert [session.run(Task(), 5) for _ in range(3)] == [Outcome.FINISHED] * 3
        raise KeyError
    assert session.rig.tick_count == 15
    assert [write.value for write in bench.writes(40, place=0)] == [1, 0]
    bench.assert_parked()


def test_between_jobs_a_session_watches_the_heat(bench, session):
    with session:
        session.run(Task(), 1)
        bench.servo(1).temperature_c = 70
        wait_until(lambda: not any(bench.torques()))
        assert session.run(Task(), 5) == Outcome.OVERHEATED
    assert (session.ending.outcome, session.rig.tick_count) == (Outcome.OVERHEATED, 1)
    bench.assert_parked()
