"""`make bench`: measures everything on docs/benchmarks.md, and rewrites its tables and plots."""

import platform
from importlib.metadata import version

import arm64_instructions
import calls
import doors
import learning_race
import pendulum_race
import report_suite
import scaling
import wake_up
from blas import set_up_blas
from tables import DOCS, Findings, parts_of

from gibbsarm.skills.timing import describe_machine

PACKAGES = ("numpy", "rltools", "stable-baselines3", "torch", "ftservo-python-sdk", "dynamixel-sdk")


def machine(findings):
    about = "{cpu}, {cores} cores, {kernels} kernels.".format(**describe_machine(""))
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    findings.table("machine", [about, f"Python {platform.python_version()}, {versions}."])


if __name__ == "__main__":
    set_up_blas()
    single = (
        machine,
        learning_race.tick,
        report_suite.decisions,
        report_suite.parts,
        report_suite.buses,
    )
    modules = doors, calls, pendulum_race, wake_up, scaling, arm64_instructions, learning_race
    parts = {part.__name__: part for part in single} | parts_of(*modules)
    Findings(DOCS / "benchmarks.md").measure(parts)
