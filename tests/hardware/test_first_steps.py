"""`init`, `jog`, `firmware export` and `bench`, and what a small board needs."""

import fcntl
import os
import subprocess
import sys
import termios
import time
from pathlib import Path

import numpy as np
import pytest
from support.arms import ARMS
from support.bench import ended
from support.processes import python, wait_until

from gibbsarm.firmware_bridge.calibration_files import load_calibration
from gibbsarm.firmware_bridge.drivers import DRIVERS


@pytest.mark.parametrize("bus", DRIVERS)
def test_init_writes_a_narrow_commented_file_that_loads(gibbsarm, bus):
    assert gibbsarm("init", "--bus", bus).code == 0
    text, calibration = Path("arm.toml").read_text(), load_calibration(Path("arm.toml"))
    assert text.count("#") >= 7
    assert (calibration.bus, calibration.baud) == (bus, DRIVERS[bus].baud_rates[0])
    narrowed = calibration.for_model(ARMS["so101"]).narrow(ARMS["so101"])
    assert narrowed.upper_rad == pytest.approx([np.radians(20) - 0.05] * 5, abs=0.003)
    assert gibbsarm("init").code == 2
    assert Path("arm.toml").read_text() == text


def jog_by_pipe(bench, keys):
    options = "--arm", bench.arm.model.name, "--yes"
    with bench.command("jog", *options, stdin=subprocess.PIPE) as process:
        process.stdin.write(keys)
        return ended(process)


def test_jog_moves_single_joints_and_undoes_the_moves(any_bench):
    bench = any_bench
    assert jog_by_pipe(bench, "+++++9++3---q").code == 0
    moves_deg = np.degrees(bench.poses_rad() - bench.start_rad)
    assert (moves_deg[:, 0].max(), moves_deg[:, 2].min()) == pytest.approx((10, -6), abs=0.8)
    # The others only take up the sag that this arm turns out not to have.
    assert np.abs(np.delete(moves_deg, [0, 2], axis=1)).max() < 1.5
    bench.assert_parked()


def test_jog_stops_at_the_table(make_bench):
    bench = make_bench(start_rad=(0, 0.4, 0, 0, 0))
    assert jog_by_pipe(bench, "2" + "+" * 20).code == 0
    assert 0 < bench.least_gap_m(bench.goals_rad()) < 0.01


@pytest.mark.wire
def test_a_held_key_builds_no_backlog_and_another_key_stops(bench):
    keyboard, terminal = os.openpty()

    def own_the_terminal():
        fcntl.ioctl(0, termios.TIOCSCTTY)

    options = {"stdin": terminal, "start_new_session": True, "preexec_fn": own_the_terminal}
    with bench.command("jog", "--yes", **options) as process:
        wait_until(lambda: len(bench.goals()) > 15)
        os.write(keyboard, b"+" * 50)
        time.sleep(1)
        os.write(keyboard, b" ")
        wait_until(lambda: "Type park" in process.stderr.readline())
        os.write(keyboard, b"leave\n")
        result = ended(process)
    os.close(keyboard)
    os.close(terminal)
    assert np.degrees(np.ptp(bench.poses_rad()[:, 0])) == pytest.approx(4, abs=0.5)
    assert result.json["stop_reason"] == "emergency_stop"
    bench.assert_holding()


def test_the_sketch_is_exported_and_never_overwrites_an_edited_one(gibbsarm):
    path = Path(gibbsarm("firmware", "export", "sketches").json["sketch"])
    assert (path.parent.name, "void loop()" in path.read_text()) == (path.stem, True)
    path.write_text("// mine")
    assert gibbsarm("firmware", "export", "sketches").code == 2
    assert path.read_text() == "// mine"


@pytest.mark.wire
def test_bench_times_each_part_gates_and_moves_nothing(bench):
    on_the_port = bench.finish("bench", "--seconds", 1, "--max-p99-us", 1)
    assert on_the_port.code == 1
    for part in ("wake_up", "compute", "bus", "tick"):
        figures = on_the_port.json[part]
        assert figures["count"] == sum(figures["histogram"].values()) == 20
        assert figures["median_us"] <= figures["p99_us"] <= figures["max_us"]
    assert bench.only_read()
    period_us = 1e6 / on_the_port.json["safe_rate_hz"]
    assert period_us > on_the_port.json["bus"]["p99_us"] / 0.7 > 2000
    assert 1e6 < on_the_port.json["worst_case"]["memory_bytes"] < 16e6
    simulated = python("from gibbsarm import cli; print(cli.run('bench --seconds 0.5'.split()))")
    assert ("Compute" in simulated, "Bus" in simulated, simulated[-1]) == (True, False, "0")


def test_learn_fits_in_80_mb_picture_included(tmp_path):
    script = f"""if 1:
        import re, pathlib
        from gibbsarm import cli
        assert cli.run(["learn", "--out", "{tmp_path}"]) == 0
        print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
    """
    assert int(python(script).split()[-1]) * 1024 < 80e6
    assert (tmp_path / "learning.png").exists()


def test_simulation_and_planning_need_no_linux_only_code(tmp_path):
    script = f"""if 1:
        import sys
        sys.modules["gibbsarm.controller.loop.realtime"] = None
        from gibbsarm import cli
        commands = "learn --steps 5 --out {tmp_path}", "plan trap --steps 999", "--help", "bench"
        print(*[cli.run(command.split()) for command in commands])
    """
    assert python(script).splitlines()[-1] == "0 0 0 2"


@pytest.mark.wire
def test_pytest_with_a_port_runs_only_the_suite_for_real_arms(bench):
    wiring = "--port", bench.arm.port, "--calibration", bench.calibration
    command = [sys.executable, "-m", "pytest", *wiring, "-q", "-k", "dry_run"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert "1 passed, 2 deselected" in done.stdout, done.stdout + done.stderr
    assert bench.arm.bus.requests
