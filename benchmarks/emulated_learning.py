"""Does the SO-101 learn as well through a serial port, in real time, as in simulation?"""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

SEEDS = range(100, 110)
GOALS_ON_THE_PORT = 20
GIBBSARM = [sys.executable, "-m", "gibbsarm"]
CASES = {
    "Simulation": None,
    "Emulated servos": [],
    "Emulated servos, 1% of replies corrupted": ["--fault", "corrupt=0.01"],
}


def gibbsarm(*arguments):
    command = [*GIBBSARM, *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def trial(faults, seed):
    """Success in simulation and where it learned, and the share of ticks with a bad reply."""
    with tempfile.TemporaryDirectory() as folder:

        def learn_and_score(*wiring):
            run = Path(folder, "run")
            learned = gibbsarm("learn", "--seed", seed, "--out", run, *wiring)
            scored = gibbsarm("eval", run, "--goals", GOALS_ON_THE_PORT, *wiring)
            bad_share = learned.get("bad_replies", 0) / learned["steps"]
            return learned["after"]["success_rate"], scored["success_rate"], bad_share

        if faults is None:
            return learn_and_score()
        command = [*GIBBSARM, "emulate", *faults, "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as arm:
            try:
                served = json.loads(arm.stdout.readline())
                wiring = "--port", served["port"], "--calibration", served["calibration"]
                return learn_and_score(*wiring, "--yes")
            finally:
                arm.terminate()


if __name__ == "__main__":
    print("| Learned on | Scored in simulation | Scored where it learned | Bad ticks |")
    print("|---|---|---|---|")
    for name, faults in CASES.items():
        # Real-time runs mostly sleep, so they can share a machine.
        with ThreadPoolExecutor(2 if faults is None else len(SEEDS)) as pool:
            simulated, there, bad = np.array([*pool.map(trial, [faults] * len(SEEDS), SEEDS)]).T
        cells = f"{simulated.mean():.1%} ({simulated.min():.1%})", f"{there.mean():.1%}"
        print(f"| {name} | {' | '.join(cells)} | {bad.mean():.1%} |", flush=True)
