"""`Arm.connect`, judged by what emulated servos receive."""

import itertools
import math
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from support.processes import wait_until

from gibbsarm import Arm, ArmFault, Unreachable
from gibbsarm.controller import BadInputError
from gibbsarm.controller.tasks.transit import Hold
from gibbsarm.firmware_bridge.emulator.lockstep import LockstepPort
from gibbsarm.sim.physics import Physics

POINT = (0.25, 0.05, 0.1)
POST = (0.2, 0.08, 0.0, 0.28, 0.16, 0.3)
EXAMPLE = Path(__file__).parents[2] / "examples/pick_and_place.py"


@pytest.fixture
def connect(monkeypatch):
    """The arm's thread runs the bench's clock, and lets the test's thread in at every tick."""

    def connected(bench, **options):
        def advance(seconds):
            bench.pass_time(seconds)
            time.sleep(2e-4)

        def open_port(_device, baud):
            return LockstepPort(bench.arm.adapter, baud, bench.now, advance)

        monkeypatch.setattr("gibbsarm.rigs.wiring.open_port", open_port)
        return Arm.connect(bench.arm.port, bench.calibration, arm=bench.arm.model.name, **options)

    return connected


def test_it_rises_moves_follows_and_parks_on_every_bus(any_bench, connect):
    arm = connect(any_bench)
    np.testing.assert_allclose(arm.joints_rad, any_bench.start_rad, atol=0.005)
    with pytest.raises(Unreachable):
        arm.move_to((0.2, 0, -0.1))
    assert any_bench.only_read()
    with arm:
        arm.move_to(POINT)
        assert math.dist(any_bench.arm.world.tip_m, POINT) < 0.003
        arm.follow((0.25, 0, 0.12))
        wait_until(lambda: math.dist(arm.tip_m, (0.25, 0, 0.12)) < 0.003)
    any_bench.assert_parked()
    any_bench.assert_gentle()
    assert len(any_bench.goals(place=-1)) == 1


@pytest.mark.parametrize("name", ["so101", "lx16a"])
def test_the_jaw_leans_little_on_what_it_holds_and_is_put_back_to_park(make_bench, connect, name):
    bench = make_bench(name)
    jaw, tick_rad = bench.servo(5), bench.tick_rad
    start_tick = jaw.position_tick
    with connect(bench) as arm:
        assert not arm.grip(0.5)
        assert arm.gripper == pytest.approx(0.5, abs=0.01)
        jaw.stops_tick = (stop_tick := jaw.position_tick - 0.5 / tick_rad, math.inf)
        assert arm.grip(0)
        arm.move_to(POINT)
        assert 0.005 < (stop_tick - bench.goals(5)[-1].value) * tick_rad < 0.05
        jaw.free()
        arm.grip(0.8)
    assert abs(jaw.position_tick - start_tick) * tick_rad < 0.02
    bench.assert_parked()


def test_an_arm_whose_jaw_the_guard_does_not_know_will_not_grip(make_bench, connect):
    with (
        pytest.raises(BadInputError, match="no jaw"),
        connect(make_bench("open-manipulator-x")) as arm,
    ):
        arm.grip(1)


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_exception_parks_it_from_behind_a_post(bench, connect, error):
    def program():
        with connect(bench, limits={"keep_out": [POST]}) as arm:
            arm.grip(0.5)
            arm.move_to((0.12, 0.24, 0.05), "down")
            arm.follow((0.1, 0.24, 0.05), "down")
            raise error

    with pytest.raises(error):
        program()
    bench.assert_parked()
    assert bench.least_gap_m(bench.poses_rad(), keep_out=(POST,)) > 0


def test_between_calls_it_is_watched_and_the_next_call_tells(bench, connect):
    with connect(bench) as arm:
        arm.move_to(POINT)
        bench.servo(1).temperature_c = 58
        wait_until(lambda: not any(bench.torques()))
        with pytest.raises(ArmFault, match="58 °C") as fault:
            arm.move_to(POINT)
        assert fault.value.reason == "warm"
    bench.assert_parked()


def test_short_jobs_in_a_row_do_not_starve_the_watch(bench, connect):
    def short_jobs():
        with connect(bench) as arm:
            bench.servo(1).temperature_c = 80
            for _ in range(100):
                arm._pilot.run(Hold(), 1)

    with pytest.raises(ArmFault, match="80 °C"):
        short_jobs()
    bench.assert_parked()


def test_parking_does_not_drop_what_the_jaw_holds(bench, connect):
    jaw = bench.servo(5)
    jaw.position_tick += 500
    with connect(bench) as arm:
        jaw.stops_tick = (stop_tick := jaw.position_tick - 200, math.inf)
        assert arm.grip(0)
    assert jaw.position_tick == pytest.approx(stop_tick, abs=2)


def test_an_emergency_stop_leaves_a_closing_jaw_no_more_than_its_squeeze(make_bench, connect):
    bench = make_bench(physics=Physics(), start_rad=None)
    jaw, pass_time = bench.servo(5), bench.pass_time

    def stop_halfway(seconds):
        pass_time(seconds)
        if jaw.position_tick < open_tick - 200:
            signal.raise_signal(signal.SIGUSR1)
            bench.pass_time = pass_time

    with connect(bench) as arm:
        arm.grip(0.5)
        open_tick, bench.pass_time = jaw.position_tick, stop_halfway
        with pytest.raises(ArmFault, match="emergency"):
            arm.grip(0)
    last = bench.goals(5)[-1]
    assert 0 < (last.position_tick - last.value) * bench.tick_rad < 0.05


def test_a_task_that_cannot_start_does_not_raise_the_arm(bench, connect):
    with closing(connect(bench)) as arm, pytest.raises(BadInputError, match="did not start"):
        arm.learn("missing.py:Task")
    assert bench.only_read()


def test_a_fault_that_no_call_saw_is_raised_on_closing(bench, connect):
    arm = connect(bench).__enter__()
    bench.servo(2).reboot()
    wait_until(lambda: not any(bench.torques()))
    with pytest.raises(ArmFault, match=r"servo 3 is limp.*Torque is off"):
        arm.close()


def test_stop_holds_it_in_mid_move_and_it_then_goes_on(bench, connect):
    def stop_on_the_way():
        wait_until(lambda: bench.arm.pose_rad[0] > 0.3, every=1e-4)
        arm.stop()

    with connect(bench, limits={"speed_rad_s": 0.3}) as arm:
        threading.Thread(target=stop_on_the_way).start()
        with pytest.raises(ArmFault, match="stopped"):
            arm.move_joints([1.8, 0, 0, 0, 0])
        arm.wait(0.1)
        assert all(bench.torques())
        assert 0.3 < arm.joints_rad[0] < 1.7
        arm.move_to(POINT)
    bench.assert_parked()


def test_it_learns_and_performs_with_no_parking_between_and_the_run_replays(
    bench, connect, gibbsarm
):
    with connect(bench) as arm:
        arm.move_to(POINT)
        skill = arm.learn(steps=600, out=bench.run)
        assert arm.perform(skill, (0.28, -0.05, 0.15)).error_m < 0.005
        assert all(write.value for write in bench.writes(bench.kind.torque_address))
    assert gibbsarm("replay", bench.run).json["identical"]


def test_the_example_moves_a_cube_through_the_bus(make_bench, connect, monkeypatch):
    bench = make_bench(start_rad=None, physics=Physics(cubes=((0.22, -0.07, 0),)))
    connect(bench).close()
    monkeypatch.setattr(sys, "argv", ["", bench.arm.port, str(bench.calibration)])
    exec(EXAMPLE.read_text(), {})
    assert math.dist(bench.arm.world.cubes_m[0, :2], (0.19, 0.1)) < 0.01
    assert bench.arm.world.peak_forces_n["table"] == 0
    assert not any(bench.torques())


@pytest.mark.wire
@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM])
def test_a_program_that_never_closes_its_arm_still_parks_it(bench, ending):
    script = f"""if 1:
        import gibbsarm
        arm = gibbsarm.Arm.connect("{bench.arm.port}", "{bench.calibration}")
        arm.move_joints([0.2, 0, 0, 0, 0])
        print(flush=True)
        arm.wait({100 if ending else 0})
    """
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as program:
        assert program.stdout.readline()
        if ending:
            program.send_signal(ending)
    assert program.returncode == {None: 0, signal.SIGINT: -2, signal.SIGTERM: 143}[ending]
    bench.assert_parked()


def is_interrupted_at(place, call):
    """Python runs a signal's handler as a function begins, and as a built-in one returns."""
    places = itertools.count()

    def interrupt(_frame, event, _):
        if event in ("call", "c_return") and next(places) == place:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        sys.setprofile(interrupt)
        try:
            call()
        finally:
            sys.setprofile(None)
    return next(places) > place


def in_another_thread(call):
    done = threading.Event()
    threading.Thread(target=lambda: (call(), done.set()), daemon=True).start()
    assert done.wait(20), "it failed, or is stuck"


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("is_simulated", [False, True])
def test_a_signal_at_any_moment_of_a_call_leaves_the_arm_free_to_park(bench, connect, is_simulated):
    arm, place = Arm.simulate() if is_simulated else connect(bench), 0
    wait = partial(arm.wait, 0.05 if is_simulated else 0.001)
    arm.grip(0)
    while is_interrupted_at(place, wait):
        in_another_thread(wait)
        place += 1
    assert place > 20
    in_another_thread(arm.close)
    if not is_simulated:
        bench.assert_parked()
