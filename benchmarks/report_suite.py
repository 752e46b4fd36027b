"""Runs the pytest-benchmark suite, and makes tables of its medians."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from tables import heading, row

HERE = Path(__file__).parent
# The machine's speed drifts, so the two sides take turns.
DECISION_ROUNDS = 5


def run_suite(*names, **environment):
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.json")
        command = [sys.executable, "-m", "pytest", "-q", f"--benchmark-json={results}"]
        command += ["--benchmark-quiet", *(HERE / name for name in names)]
        subprocess.run(command, check=True, env=os.environ | environment)
        return {
            found["name"].removeprefix("test_"): found["extra_info"]
            | {"us": found["stats"]["median"] * 1e6}
            for found in json.loads(results.read_text())["benchmarks"]
        }


def decisions(findings):
    lines = [heading("Kernels", "gibbsarm", "NumPy", "Ratio (lowest to highest)")]
    for label, kernels in (("The best for this CPU", ""), ("Baseline", "baseline")):
        rounds = [
            run_suite("test_decision_speed.py", GIBBSARM_KERNELS=kernels)
            for _ in range(DECISION_ROUNDS)
        ]
        ours, theirs = (
            np.array([found[f"decision[{side}]"]["us"] for found in rounds])
            for side in ("gibbsarm", "numpy")
        )
        ratios = theirs / ours
        spread = f"**{np.median(ratios):.0f}** ({ratios.min():.0f} to {ratios.max():.0f})"
        lines.append(
            row(label, f"{np.median(ours):.1f} µs", f"{np.median(theirs):,.0f} µs", spread)
        )
        if not kernels:
            findings.target("A decision is 300 times as fast as NumPy", np.median(ratios) >= 300)
    findings.table("decision", lines)


def parts(findings):
    found = run_suite("test_kernels.py")
    lines = [heading("Part", "Reach settings", "Paper settings")]

    def add(label, time_us):
        lines.append(row(label, *(f"{time_us(layout):.2f} µs" for layout in ("reach", "paper"))))

    def sweep_us(layout):
        many, one = (found[f"gibbs_sweeps[{count}-{layout}]"]["us"] for count in (101, 1))
        return (many - one) / 100

    add("Tile lookup (`q`)", lambda layout: found[f"tile_lookup[{layout}]"]["us"])
    add("One more Gibbs sweep", sweep_us)
    add("An update (`learn`), target included", lambda layout: found[f"update[{layout}]"]["us"])
    lines.append(row("A whole tick of practice", f"{found['whole_tick']['us']:.0f} µs", ""))
    worst_us = found["whole_tick_with_every_tile_hit"]["us"]
    lines.append(row("The same if every tile were hit", f"{worst_us:,.0f} µs", ""))
    findings.table("parts", lines)


def buses(findings):
    found = run_suite("test_buses.py")
    lines = [heading("Bus", "Encoding", "Round trip", "CPU time in a round trip")]
    for bus in ("feetech", "dynamixel", "lx16a"):
        encodings, trips = (
            [found[f"{test}[{bus}-{side}]"] for side in ("gibbsarm", "peer")]
            for test in ("encoding", "round_trip")
        )
        lines.append(
            row(
                bus,
                "{:.1f} / {:.1f} µs".format(*(each["us"] for each in encodings)),
                "{:,.0f} / {:,.0f} µs".format(*(each["us"] for each in trips)),
                "{:,.0f} / {:,.0f} µs".format(*(each["cpu_s"] * 1e6 for each in trips)),
            )
        )
    lines.append(row("arduino", f"{found['encoding[arduino-gibbsarm]']['us']:.1f} µs", "", ""))
    findings.table("buses", lines)
