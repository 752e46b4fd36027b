"""`gibbsarm bench`."""

import os
import platform
import re
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from gibbsarm.commands.output import Exit, Output, json_option
from gibbsarm.commands.wiring import Wiring, arm_options, conclude, open_rig, wiring_options
from gibbsarm.controller import checks
from gibbsarm.controller.learning.kernels import INSTRUCTION_SET
from gibbsarm.controller.loop.loop import Loop
from gibbsarm.controller.loop.records import RecordRing
from gibbsarm.controller.loop.task import Outcome, Task
from gibbsarm.reaching import practice_task, untrained_controller
from gibbsarm.rigs.rig import Rig, real_time
from gibbsarm.settings import load_settings
from gibbsarm.supervisor import Supervisor
from gibbsarm.worst_case import worst_case

COLUMNS = {"wake_up": "late_ns", "compute": "compute_ns", "bus": "bus_ns"}
FIGURES = {"median": 50, "p99": 99, "p99.9": 99.9, "max": 100}
BAR_WIDTH = 40


class TimedSimulation(Rig):
    """A simulated arm on the real clock, with the privileges that a real one would get."""

    def work(self, task: Task, ticks: int) -> Outcome:
        with self.privileged():
            return super().work(task, ticks)


@click.command()
@click.argument("file", required=False, type=Path, metavar="[FILE.toml]")
@arm_options
@click.option("--seconds", default=20.0, metavar="S", help="Default 20.")
@click.option("--rate", "rate_hz", type=float, metavar="HZ", help="Ticks a second (20).")
@click.option("--max-p99-us", type=float, metavar="US", help="Exit 1 if a tick's p99 is longer.")
@wiring_options
@json_option
@click.pass_obj
def bench(
    output: Output,
    /,
    file: Path | None,
    seconds: float,
    max_p99_us: float | None,
    wiring: Wiring,
    **options: Any,
) -> int:
    """Time the learning loop on this machine. With --port it times reads too; nothing moves."""
    settings = load_settings(file, **options).for_the_arm_alone()
    ticks = round(checks.number("--seconds", seconds, 0.5, 3600) * settings.rate_hz)
    limit_us = checks.number("--max-p99-us", 1e9 if max_p99_us is None else max_p99_us, 0, 1e9)
    with open_rig(output, settings, wiring, yes=False, dry_run=wiring.port is not None) as opened:
        rig, clock = opened, real_time().RealTimeClock(settings.rate_hz)
        if wiring.port is None:
            rig = TimedSimulation(settings, Loop(opened.loop.arm, opened.loop.guard, clock))
        controller = untrained_controller(settings)
        task, times_ns = practice_task(rig.settings, controller, rig.loop.guard), []
        ring = rig.loop.records = RecordRing(rig.loop.guard.joint_count)
        supervisor = Supervisor(rig, output.warn)
        with supervisor.on_watch(), output.progress("Timing", ticks) as show:

            def gather() -> None:
                records = ring.drain()
                times_ns.append(np.array([records[column] for column in COLUMNS.values()]))
                show(rig.loop.tick_count)

            outcome = supervisor.run(task, ticks, gather)
    if code := conclude(output, supervisor, outcome):
        return code

    times_us = dict(zip(COLUMNS, np.hstack(times_ns) / 1000, strict=True))
    times_us["tick"] = sum(times_us.values())
    if wiring.port is None:
        del times_us["bus"]
    output.result["machine"] = machine = describe_machine(rig.policy)
    output.say(
        "{cpu}, {cores} cores, Linux {kernel}, {kernels} kernels, {policy}".format(**machine)
    )
    output.say(f"{ticks:,} ticks at {settings.rate_hz:g} Hz, {output.result['overruns']} overruns")
    for name, own_us in times_us.items():
        output.result[name] = _describe(output, name, own_us)
    worst = output.result["worst_case"] = worst_case(settings)
    output.say(
        f"\nWorst case: at most {worst['operations']:,} operations a tick, in "
        f"{worst['memory_bytes'] / 1e6:.1f} MB. With every tile hit, the median tick "
        f"took {worst['compute_us']:,.0f} µs, run back to back."
    )
    return Exit.MISSED if output.result["tick"]["p99_us"] > limit_us else Exit.DONE


def describe_machine(policy: str) -> dict[str, Any]:
    # A Pi names its board under "Model".
    names = re.findall(r"^(?:model name|Model)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return {
        "cpu": names[-1] if names else platform.machine(),
        "cores": os.cpu_count(),
        "kernel": platform.release(),
        "kernels": INSTRUCTION_SET,
        "policy": policy,
    }


def _describe(output: Output, name: str, times_us: NDArray[np.float64]) -> dict[str, Any]:
    figures = {label: float(np.percentile(times_us, at)) for label, at in FIGURES.items()}
    listed = ", ".join(f"{label} {value:,.0f}" for label, value in figures.items())
    output.say(f"\n{name.replace('_', '-').capitalize()} (µs): {listed}")
    powers = np.ceil(np.log2(np.maximum(times_us, 1))).astype(int)
    histogram = {2**power: int(count) for power, count in enumerate(np.bincount(powers))}
    histogram = {
        top_us: count for top_us, count in histogram.items() if top_us >= 2 ** powers.min()
    }
    for top_us, count in histogram.items():
        bar = "#" * -(-BAR_WIDTH * count // len(times_us))
        output.say(f"  up to {top_us:7,} {count:8,} {bar}".rstrip())
    summary = {f"{label}_us": value for label, value in figures.items()}
    return {**summary, "count": len(times_us), "histogram": histogram}
