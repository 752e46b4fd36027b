"""The stock arm in MuJoCo, behind emulated servos."""

import signal

import numpy as np
import pytest
from support.bench import ended

from gibbsarm.sim.physics import Physics


def test_the_recipe_works_and_parking_presses_on_nothing(make_bench, gibbsarm):
    bench = make_bench(start_rad=None, physics=Physics())
    gibbsarm("learn", "--out", bench.run)
    learned = bench.finish("learn", "--resume", bench.run, "--minutes", 0.25, "--yes")
    with bench.command("reach", bench.run, "--to", "0.25,0,0.1", "--yes") as process:
        bench.wait_until(lambda: np.linalg.norm(bench.arm.world.tip_m - (0.25, 0, 0.1)) < 0.003)
        reached = ended(process)
    for result in (learned, reached):
        assert (result.code, result.json["stalls"], result.json["torque"]) == (0, 0, "off")
    assert bench.arm.world.peak_forces_n["table"] == 0
    assert bench.arm.world.peak_forces_n["link"] < 3


def test_an_emergency_stop_and_the_next_start_do_not_drop_a_loaded_arm(make_bench):
    bench = make_bench(start_rad=None, physics=Physics(load_kg=0.2))
    world = bench.arm.world
    for servo in bench.servos.values():
        servo.put(85, 1, 50)  # the factory's top acceleration, which LeRobot would raise
    with bench.practising() as process:
        process.send_signal(signal.SIGUSR1)
        assert ended(process).json["stalls"] == 0
    stopped_m = world.tip_m
    bench.sleep(0.5)  # an arm that was on its way down overshoots, and comes back up
    held_m = world.tip_m
    assert held_m[2] > max(0.15, stopped_m[2] - 0.001)
    bench.sleep(0.5)
    assert np.linalg.norm(world.tip_m - held_m) < 0.001
    with bench.command("learn", "--resume", bench.run, "--steps", 1, "--yes") as process:
        heights_m = []
        bench.wait_until(lambda: heights_m.append(world.tip_m[2]) or process.poll() is not None)
        result = ended(process)
    assert (result.code, result.json["stalls"], result.json["torque"]) == (0, 0, "holding")
    assert min(heights_m) > min(held_m[2], 0.22) - 0.025


@pytest.mark.parametrize("volts", [5, 12])
def test_an_arm_that_cannot_park_sinks_more_gently_than_it_would_fall(make_bench, volts):
    def landing_speed_m_s(sinks):
        bench = make_bench(start_rad=None, physics=Physics(volts))
        bench.run = bench.folder / str(sinks)
        with bench.practising() as process:
            if sinks:
                bench.servo(0).fault_bits = 0x20
            else:
                process.kill()
                for servo in bench.servos.values():
                    servo.reboot()
            rows = []
            while any(bench.torques()) or len(rows) < 50:
                bench.sleep(0.02)
                rows.append((bench.now(), bench.arm.world.tip_m[2]))
        times_s, heights_m = np.transpose(rows)
        assert heights_m[-1] < 0.03
        return -(np.diff(heights_m) / np.diff(times_s)).min()

    assert landing_speed_m_s(sinks=True) < landing_speed_m_s(sinks=False) / 3
