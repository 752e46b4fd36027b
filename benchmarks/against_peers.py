"""`make bench`: measures everything on docs/benchmarks.md, and rewrites its tables and plots."""

import platform
from importlib.metadata import version
from pathlib import Path

import arm64_instructions
import learning_race
import report_suite
import scaling
import wake_up
from blas import set_up_blas
from tables import Findings, heading

from gibbsarm.skills.timing import describe_machine

PACKAGES = ("numpy", "rltools", "stable-baselines3", "torch", "ftservo-python-sdk", "dynamixel-sdk")

if __name__ == "__main__":
    findings = Findings(Path(__file__).parents[1] / "docs/benchmarks.md")
    set_up_blas()
    machine = "{cpu}, {cores} cores, {kernels} kernels.".format(**describe_machine(""))
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    findings.table("machine", [machine, f"Python {platform.python_version()}, {versions}."])
    learning_race.measure(findings)
    report_suite.decisions(findings)
    wake_up.measure(findings)
    scaling.measure(findings)
    report_suite.parts(findings)
    report_suite.buses(findings)
    arm64_instructions.measure(findings)
    findings.table("targets", [heading("Target", "In this run"), *findings.verdicts])
