"""Runs as each release left them. Those of format 1 are all from commit d82f7a0."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from support.arms import EXAMPLES

from gibbsarm.storage.records import load_records

HERE = Path(__file__).parent
GOALS = "--goals", 50
# Each run's `eval` options, and a figure as its own release gave it.
STORED = {
    "format-1": (GOALS, "success_rate", pytest.approx(0.74, abs=0.1)),
    "format-1-env": ((), "mean_return", pytest.approx(-1249.2086)),
    "format-1-pixels": (GOALS, "success_rate", pytest.approx(1.0, abs=0.1)),
    "format-1-port": (GOALS, "success_rate", pytest.approx(0.32, abs=0.1)),
    "format-1-task": ((), "mean_reward", pytest.approx(274.3, rel=0.05)),
    "format-1-tracker": (GOALS, "success_rate", pytest.approx(0.48, abs=0.1)),
    "format-1-urdf": (GOALS, "success_rate", pytest.approx(0.8, abs=0.1)),
    "format-2-env": ((), "mean_return", pytest.approx(-1509.1009)),
    "format-2-physics": (GOALS, "success_rate", pytest.approx(0.66, abs=0.1)),
    "format-2-push": (("--goals", 1), "median_error_mm", pytest.approx(93.4, rel=0.2)),
    "format-2-smooth": ((), "mean_return", pytest.approx(-1162.9254)),
}
WITH_TD_ERRORS = {"format-2-env", "format-2-push", "format-2-smooth"}


@pytest.mark.parametrize("name", sorted(path.name for path in HERE.glob("format-*")))
def test_it_opens_whole_scores_reports_and_resumes(gibbsarm, name):
    settings = shutil.copytree(HERE / name, Path("old")) / "settings.toml"
    # That release stored a task's whole path.
    settings.write_text(settings.read_text().replace("/tmp/project", str(EXAMPLES.parent)))
    options, key, figure = STORED[name]
    assert gibbsarm("eval", "old", *options).json[key] == figure
    assert gibbsarm("report", "old", "--csv").json["flaws"] == []
    if name.endswith("port"):
        assert gibbsarm("replay", "old").json["identical"]
    out = "copy" if name.endswith("port") else "old"
    assert gibbsarm("learn", "--resume", "old", "--steps", 5, "--out", out).json["steps"] == 205
    assert load_records(out)["tick"].tolist() == list(range(205))
    is_unknown = np.isnan(load_records(out)["td_error"]).tolist()
    assert is_unknown == [name not in WITH_TD_ERRORS] * 200 + [False] * 5
