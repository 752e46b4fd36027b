"""Results of `gibbsarm bench` on disk, and how two of them compare."""

import json
from pathlib import Path
from typing import Any

from gibbsarm.controller import BadInputError, checks
from gibbsarm.controller.files import read_text, write_atomically
from gibbsarm.findings import Finding

FORMAT_VERSION = 1
# Tails vary too much from run to run to gate on, and at high rates a median tick learns nothing.
GATED = {"compute": "mean_us", "bus": "mean_us", "wake_up": "median_us"}

Result = dict[str, Any]


def save_result(path: Path, result: Result) -> None:
    write_atomically(path, [json.dumps(result, indent=1).encode()])


def load_result(path: Path) -> Result:
    try:
        result: Result = json.loads(read_text(path))
        if result["format"] > FORMAT_VERSION:
            raise BadInputError(f"{path} has format {result['format']}: upgrade gibbsarm")
        for part in {"compute", *result} & {*GATED}:
            checks.number(f"{path}: {part}'s {GATED[part]}", result[part][GATED[part]], 1e-3, 1e12)
        checks.number(f"{path}: tick's p99_us", result["tick"]["p99_us"], 0, 1e12)
        result["timed"] = dict(result["timed"])
    except (json.JSONDecodeError, KeyError, TypeError):
        raise BadInputError(f"{path} is not a result of `gibbsarm bench --out`") from None
    return result


def check_alike(old: dict[str, Any], new: dict[str, Any]) -> None:
    """Each says what was timed."""
    if unlike := [
        f"--{key} was {old.get(key)}, now {new[key]}" for key in new if old.get(key) != new[key]
    ]:
        raise BadInputError(f"the two do not time the same work: {'; '.join(unlike)}")


def compare_results(old: Result, new: Result, slack: float) -> Finding:
    found, ratios = Finding(), dict[str, float]()
    for part in (part for part in GATED if part in old and part in new):
        was_us, is_us = old[part][GATED[part]], new[part][GATED[part]]
        ratios[part] = is_us / was_us
        verdict = f"{ratios[part]:.2f} times" + ", slower" * (ratios[part] > slack)
        found.add(f"{part}, {GATED[part][:-3]}: {was_us:,.0f} to {is_us:,.0f} µs, {verdict}")
    found.add(ratios=ratios, slower=[part for part, ratio in ratios.items() if ratio > slack])
    return found
