from pathlib import Path

import numpy as np
import pytest

from gibbsarm.controller import Controller

pytestmark = pytest.mark.heavy

# Mean and standard error of 10,000 runs of a separate prototype, under the same readings.
PROTOTYPE = {"dyna": (27.3, 0.4), "bellman": (32.9, 0.4), "ci": (28.6, 0.4), "product": (29.5, 0.4)}


def test_tiles_beat_the_grid_and_our_learner_beats_both(gibbsarm):
    final = gibbsarm("paper", "arm").json["final"]
    assert final["tiles"] >= 2.5 * max(final["grid"], final["random"])
    assert final["random"] == pytest.approx(0.023, abs=0.008)
    assert final["default"] >= 0.4
    assert Path("paper-arm.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.long
def test_the_sweeping_experiments(gibbsarm):
    result = gibbsarm("paper", "sweeping", "--runs", 2000).json
    for name, (mean, error) in PROTOTYPE.items():
        ours = result["all_runs"][name]
        assert abs(ours["mean"] - mean) < 4 * np.hypot(error, ours["standard_error"])
    assert min(result["maze_success"].values()) >= 0.95
    assert result["maze_steps"]["bellman"]["mean"] <= 0.85 * result["maze_steps"]["dyna"]["mean"]
    assert Path("paper-sweeping.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "command",
    [
        "paper arm --trials 3 --thousands 1",
        "paper sweeping --runs 600 --maze-runs 3",
        "validate --seeds 3 --steps 500",
    ],
)
def test_results_depend_on_the_seed_and_not_on_the_workers(gibbsarm, command):
    def run(seed, jobs):
        return gibbsarm(*command.split(), "--seed", seed, "--jobs", jobs).json

    assert run(1, jobs=1) == run(1, jobs=3) != run(2, jobs=1)


@pytest.mark.parametrize(
    ("spoil", "passes"),
    [
        (lambda reward, terminated: (reward, terminated), True),
        (lambda reward, terminated: (max(reward, 0), terminated), False),
        (lambda reward, terminated: (reward, True), False),
    ],
    ids=["sound", "blind to penalties", "never looks ahead"],
)
def test_a_broken_update_fails_validation(gibbsarm, monkeypatch, spoil, passes):
    class Spoiled(Controller):
        def step(self, reward, next_state, terminated):
            reward, terminated = spoil(reward, terminated)
            return super().step(reward, next_state, terminated)

    monkeypatch.setattr("gibbsarm.papers.validation.Controller", Spoiled)
    monkeypatch.setattr("gibbsarm.papers.validation.WORLDS", ("trap", "dyna-maze"))
    result = gibbsarm("validate", "--seeds", 1, "--jobs", 1)
    assert (result.code, result.json["passed"]) == (0 if passes else 1, passes)
