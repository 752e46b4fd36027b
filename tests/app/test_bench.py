"""`gibbsarm bench`: its rate, and its saved results."""

import json
from pathlib import Path

import numpy as np
import pytest
from support.processes import python

from gibbsarm.skills.timing import safe_rate_hz

SAVED = Path(__file__).with_name("bench-format-1.json")


def scaled(name, times, **timed):
    result = json.loads(SAVED.read_text())
    result["compute"]["mean_us"] *= times
    result["timed"] |= timed
    Path(name).write_text(json.dumps(result))
    return name


def test_the_safe_rate_allows_for_the_slowest_ticks_and_the_worst_case():
    times_us = {"compute": np.full(2000, 1000.0), "tick": np.full(2000, 3500.0)}
    assert (safe_rate_hz(times_us, 500), safe_rate_hz(times_us, 4500)) == (200, 100)
    times_us["tick"][:20] = 14_000
    assert (safe_rate_hz(times_us, 500), safe_rate_hz(times_us, 150_000)) == (50, 0)


@pytest.mark.parametrize(("times", "slower"), [(0.5, []), (1.2, []), (1.3, ["compute"])])
def test_two_saved_results_gate(gibbsarm, times, slower):
    compared = gibbsarm("bench", "--compare", SAVED, scaled("new.json", times))
    assert (compared.code, compared.json["slower"]) == (len(slower), slower)
    assert compared.json["ratios"]["compute"] == pytest.approx(times)


def test_results_that_cannot_be_compared_are_refused_before_any_timing(gibbsarm):
    Path("list.json").write_text("[1]")
    for arguments, cause in [
        (("--compare", SAVED, scaled("fast.json", 1, rate=100)), "--rate was 20.0, now 100"),
        (("--against", SAVED, "--arm", "so100"), "--arm was so101, now so100"),
        (("--against", scaled("zero.json", 0)), "mean_us"),
        (("--against", "list.json"), "not a result"),
        (("--against", "none.json"), "No such file"),
        (("--compare", SAVED, SAVED, "--rate", 50), "times nothing"),
        (("--out", "list.json"), "not a result"),
        (("--out", "nowhere/new.json"), "writable folder"),
    ]:
        refused = gibbsarm("bench", *arguments)
        assert (refused.code, cause in refused.errors) == (2, True), refused.errors


@pytest.mark.wire
def test_a_task_is_timed_saved_and_compared(tmp_path):
    task, out = tmp_path / "up.py", tmp_path / "up.json"
    task.write_text("class Up:\n    def reward(self, arm):\n        return arm.tip_m[2]")
    old = json.loads(SAVED.read_text())
    old["timed"]["task"], old["compute"]["mean_us"] = "up.py:Up", 0.01
    out.write_text(json.dumps(old))
    command = f"bench --task {task}:Up --seconds 1 --against {out} --out {out}"
    assert python(f"from gibbsarm import cli; print(cli.run({command.split()}))")[-1] == "1"
    saved = json.loads(out.read_text())
    assert (saved["format"], saved["tick"]["count"], saved["safe_rate_hz"] > 0) == (1, 20, True)
    assert saved["worst_case"]["operations"] > 2 * old["worst_case"]["operations"]


def test_the_main_help_names_every_command_without_numpy():
    printed = python(
        "import sys; from gibbsarm import cli; cli.run(['--help']); print('numpy' in sys.modules)"
    )
    assert ("Check the controller against" in printed, printed.split()[-1]) == (True, "False")
