"""Results of `gibbsarm bench` on disk, and how two of them compare."""

import json
from pathlib import Path
from typing import Any

from gibbsarm.controller import BadInputError, checks
from gibbsarm.controller.files import read_text, write_atomically
from gibbsarm.findings import Finding

FORMAT_VERSION = 1
PARTS, FIGURES = ("compute", "bus", "tick"), ("median_us", "p99_us")

Result = dict[str, Any]


def save_result(path: Path, result: Result) -> None:
    write_atomically(path, [json.dumps({"format": FORMAT_VERSION, **result}, indent=1).encode()])


def load_result(path: Path) -> Result:
    try:
        result: Result = json.loads(read_text(path))
        if result["format"] > FORMAT_VERSION:
            raise BadInputError(f"{path} has format {result['format']}: upgrade gibbsarm")
        for part in {"tick", *result} & {*PARTS}:
            for figure in FIGURES:
                checks.number(f"{path}: {part}'s {figure}", result[part][figure], 1e-3, 1e12)
        result["timed"] = dict(result["timed"])
    except (json.JSONDecodeError, KeyError, TypeError):
        raise BadInputError(f"{path} is not a result of `gibbsarm bench --out`") from None
    return result


def check_alike(old: dict[str, Any], new: dict[str, Any]) -> None:
    """Each says what was timed."""
    if unlike := [
        f"{key} {old.get(key)} and {new[key]}" for key in new if old.get(key) != new[key]
    ]:
        raise BadInputError(f"the two do not time the same work: they have {'; '.join(unlike)}")


def compare_results(old: Result, new: Result, slack: float) -> Finding:
    found, ratios = Finding(), dict[str, float]()
    for part in (part for part in PARTS if part in old and part in new):
        for figure in FIGURES:
            name, was_us, is_us = f"{part}_{figure[:-3]}", old[part][figure], new[part][figure]
            ratios[name] = is_us / was_us
            verdict = ", slower" * (ratios[name] > slack)
            found.add(
                f"{name:15}{was_us:9,.0f} to {is_us:7,.0f} µs: {ratios[name]:.2f} times{verdict}"
            )
    found.add(ratios=ratios, slower=[name for name, ratio in ratios.items() if ratio > slack])
    return found
