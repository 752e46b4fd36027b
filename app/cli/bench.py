"""`gibbsarm bench`."""

import os
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from gibbsarm.cli.console import Console, Exit, with_console
from gibbsarm.cli.options import (
    arm_options,
    rate_option,
    settings_argument,
    task_option,
    wiring_options,
)
from gibbsarm.controller import BadInputError, checks
from gibbsarm.findings import Finding
from gibbsarm.rigs.wiring import Venue, Wiring
from gibbsarm.skills import new_skill
from gibbsarm.skills.on_arm import ArmSkill
from gibbsarm.skills.saved_timing import (
    FORMAT_VERSION,
    Result,
    check_alike,
    compare_results,
    load_result,
    save_result,
)
from gibbsarm.skills.skill import Skill
from gibbsarm.skills.timing import safe_rate_hz, time_loop, worst_case

FIGURES = {"median": 50, "p99": 99, "p99.9": 99.9, "max": 100}
BAR_WIDTH = 40


def _result_file(_context: click.Context, _option: click.Parameter, path: Path | None) -> Any:
    if path and (path.suffix != ".json" or path.is_dir() or not os.access(path.parent, os.W_OK)):
        raise BadInputError(f"--out must be a .json file in a writable folder, not {path}")
    if path and path.exists():
        load_result(path)  # so that nothing else, such as a calibration, is overwritten
    return path


@click.command()
@settings_argument
@arm_options
@task_option
@click.option("--seconds", default=20.0, metavar="S", help="Default 20; with --port, twice.")
@rate_option
@click.option("--max-p99-us", default=1e9, metavar="US", help="Exit 1 if a tick's p99 is longer.")
@click.option("--out", type=Path, callback=_result_file, metavar="FILE.json", help="Save it.")
@click.option("--against", type=Path, metavar="FILE.json", help="Exit 1 if slower than this.")
@click.option("--compare", type=Path, nargs=2, metavar="OLD NEW", help="Two saved results.")
@click.option("--slack", default=1.25, metavar="TIMES", help="What is not yet slower (1.25).")
@wiring_options
@with_console
def bench(
    console: Console,
    /,
    file: Path | None,
    seconds: float,
    max_p99_us: float,
    out: Path | None,
    against: Path | None,
    compare: tuple[Path, Path] | None,
    slack: float,
    wiring: Wiring,
    **options: Any,
) -> int:
    checks.number("--slack", slack, 1, 1000)
    checks.number("--max-p99-us", max_p99_us, 0, 1e9)
    if compare and (file or out or against or wiring != Wiring() or any(options.values())):
        raise BadInputError("--compare times nothing: to time and then compare, use --against")
    old = load_result(path) if (path := compare[0] if compare else against) else None
    if old and compare:
        check_alike(old["timed"], (new := load_result(compare[1]))["timed"])
    elif code := _measure(console, new_skill(file, **options), wiring, seconds, old):
        return code
    else:
        new = console.result
    if out:
        save_result(out, new)
    found = compare_results(old, new, slack) if old else Finding()
    if is_over := (p99_us := new["tick"]["p99_us"]) > max_p99_us:
        found.add(f"A tick's p99 of {p99_us:,.0f} µs is over the limit of {max_p99_us:,g}.")
    return console.show(found, falls_short=is_over or bool(found.figures.get("slower")))


def _measure(
    console: Console, skill: Skill[Any], wiring: Wiring, seconds: float, like: Result | None
) -> int:
    if not isinstance(skill, ArmSkill):
        raise BadInputError("an environment has no loop to time")
    rate_hz, task = skill.settings.rate_hz, Path(skill.settings.own_task or "reach").name
    port = "given" if wiring.port else "left out"
    timed = {"arm": skill.subject, "task": task, "rate": rate_hz, "port": port}
    check_alike(like["timed"] if like else timed, timed)
    console.result |= {"format": FORMAT_VERSION, "timed": timed}
    ticks = round(checks.number("--seconds", seconds, 0.5, 3600) * rate_hz)
    timing = time_loop(skill, Venue(wiring, console), ticks)
    if code := console.show(Finding({"machine": timing.machine}), timing.ending):
        return code
    console.say(
        "{cpu}, {cores} cores, Linux {kernel}, {kernels} kernels, {policy}".format(**timing.machine)
    )
    console.say(f"{ticks:,} ticks at {rate_hz:g} Hz, {console.result['overruns']} overruns")
    for name, own_us in timing.times_us.items():
        console.result[name] = _describe(console, name, own_us)
    worst = console.result["worst_case"] = worst_case(skill.settings, timing.controller)
    console.say(
        f"\nWorst case: at most {worst['operations']:,} operations a tick, in "
        f"{worst['memory_bytes'] / 1e6:.1f} MB. With every tile hit, the median tick "
        f"took {worst['compute_us']:,.0f} µs, with warm caches and no wait for a task's own code."
    )
    safe_hz = console.result["safe_rate_hz"] = safe_rate_hz(timing.times_us, worst["compute_us"])
    proviso = "" if wiring.port else ", leaving out the bus: add --port to time that"
    verdict = f"Highest safe rate: {safe_hz:,} Hz{proviso}."
    console.say(verdict if safe_hz else "No rate is safe: `gibbsarm doctor` may tell why.")
    return Exit.DONE


def _describe(console: Console, name: str, times_us: NDArray[np.float64]) -> dict[str, Any]:
    figures = {label: float(np.percentile(times_us, at)) for label, at in FIGURES.items()}
    listed = ", ".join(f"{label} {value:,.0f}" for label, value in figures.items())
    console.say(f"\n{name.replace('_', '-').capitalize()} (µs): {listed}")
    powers = np.ceil(np.log2(np.maximum(times_us, 1))).astype(int)
    histogram = {2**power: int(count) for power, count in enumerate(np.bincount(powers))}
    histogram = {
        top_us: count for top_us, count in histogram.items() if top_us >= 2 ** powers.min()
    }
    for top_us, count in histogram.items():
        bar = "#" * -(-BAR_WIDTH * count // len(times_us))
        console.say(f"  up to {top_us:7,} {count:8,} {bar}".rstrip())
    summary = {f"{label}_us": value for label, value in figures.items()}
    summary["mean_us"] = float(times_us[times_us <= np.percentile(times_us, 99.5)].mean())
    return {**summary, "count": len(times_us), "histogram": histogram}
