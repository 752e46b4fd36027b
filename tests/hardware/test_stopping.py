"""Emergency stops, signals and parking, judged by what the servos got."""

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

from gibbsarm.rigs.emulated import made_up_calibration


def test_ctrl_c_on_the_way_up_turns_back(make_bench):
    bench = make_bench(start_rad=None)
    with bench.command(*bench.learn_arguments(100)) as process:
        bench.wait_until(lambda: bench.arm.pose_rad[1] > -1.5)
        process.send_signal(signal.SIGINT)
        assert ended(process).code == 130
    assert bench.goals_rad()[:, 1].max() < -1.2
    bench.assert_parked()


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
    bench.assert_fault(result, "emergency_stop")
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
    bench.assert_saved(result)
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
    bench.assert_saved(result)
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
    bench.assert_fault(result, "blocked")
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
