"""A Gymnasium environment. Gymnasium is an extra, so it is imported only when one is run."""

import dataclasses
import json
import math
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from gibbsarm.controller import BadInputError, Controller, DivergedError, checks
from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.checks import bounded
from gibbsarm.controller.learning.controller import MAX_SEED
from gibbsarm.controller.loop.snapshot import Snapshot
from gibbsarm.controller.loop.task import Outcome
from gibbsarm.extras import need_extra
from gibbsarm.findings import Finding
from gibbsarm.rigs.faults import EXPLANATIONS
from gibbsarm.rigs.rig import Rig
from gibbsarm.rigs.wiring import Venue, Wiring
from gibbsarm.settings import RunSettings
from gibbsarm.settings.files import MAX_STEPS, Values, field_names, section, without_nones
from gibbsarm.skills.exhibits import CURVE_POINTS, Curve, Section
from gibbsarm.skills.skill import Performance, Skill
from gibbsarm.storage.records import Records, gathered
from gibbsarm.storage.run import tick_of

if TYPE_CHECKING:
    from gibbsarm.skills.gym_environment import Training

SCORED_EPISODES, MAX_EPISODES = 20, 100_000
FIXED_SETTINGS = ("env", "env_options", "seed", "state_low", "state_high", "controller")


@dataclass(frozen=True)
class EnvSettings:
    """docs/settings.md explains each setting."""

    env: str
    seed: int = bounded(0, 0, MAX_SEED)
    steps: int = bounded(10_000, 1, MAX_STEPS)
    checkpoint_seconds: float = bounded(30.0, 0.01, 86_400)
    warm_up_steps: int = bounded(1000, 10, 100_000)
    score_steps: int = bounded(0, 0, MAX_STEPS)
    state_low: list[float] | None = None
    state_high: list[float] | None = None
    env_options: dict[str, Any] = field(default_factory=dict)
    controller: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        checks.check_bounds(self)
        checks.text("env", self.env)
        if (self.state_low is None) != (self.state_high is None):
            raise BadInputError("give both state_low and state_high, or neither")

    def as_values(self) -> Values:
        return without_nones(dataclasses.asdict(self))


class EnvRig(Rig):
    """Takes an environment's steps, and is the ring of their records too."""

    dtype = np.dtype(
        {
            "names": ["tick", "reward", "terminated", "truncated", "td_error"],
            "formats": ["<i8", "<f8", "u1", "u1", "<f8"],
        }
    )
    dropped = 0

    def __init__(self) -> None:
        super().__init__({"ticks": np.zeros(1, np.int64)})
        self._rows, self._stops, self._trouble = list[tuple[Any, ...]](), 0, "it did not return"
        self._outcome = Outcome.RUNNING

    def record(self, snapshot: Snapshot | None = None) -> Any:
        self._snapshot = snapshot
        return self

    def drain(self) -> Records:
        rows = self._rows[:]
        del self._rows[: len(rows)]
        return np.array(rows, self.dtype)

    def interrupt(self, stops: int) -> None:
        self._stops = stops

    def run(self, task: "Training", ticks: int) -> Outcome:
        """In yet another thread, which a second stop abandons if the environment hangs."""
        self._outcome, last_tick = Outcome.ENV_FAILED, self.tick_count + ticks
        stepper = threading.Thread(target=self._step, args=(task, last_tick), daemon=True)
        stepper.start()
        while stepper.is_alive() and not (self._stops > 1 and task.env.abandon()):
            stepper.join(0.1)
        return self._outcome

    def _step(self, task: "Training", last_tick: int) -> None:
        try:
            while self.tick_count < last_tick and not self._stops:
                self._rows.append(
                    (self.tick_count, *next(task.steps)[1:], task.controller.td_error)
                )
                self._ticks[0] += 1
                if self._snapshot and self._snapshot.pending:
                    self._snapshot.take()
            self._outcome = Outcome.INTERRUPTED if self.tick_count < last_tick else Outcome.FINISHED
        except DivergedError:
            self._outcome = Outcome.DIVERGED
        except BadInputError as error:
            self._trouble = str(error)

    def explain(self, outcome: Outcome) -> str | None:
        return self._trouble if outcome == Outcome.ENV_FAILED else EXPLANATIONS.get(outcome)


class GymSkill(Skill[EnvSettings]):
    what, part, eval_options = "a Gymnasium environment", "environment", ("episodes", "seed")
    curve_figure = "mean_return"

    @staticmethod
    def claims(values: Values) -> bool:
        return "env" in values

    @classmethod
    def parse(cls, values: Values) -> EnvSettings:
        for name in (name for name in (*field_names(RunSettings), "minutes") if name in values):
            if name not in field_names(EnvSettings):
                raise BadInputError(f"an environment takes no option for arms, such as {name}")
        checks.check_names(values, field_names(EnvSettings), "setting for an environment")
        section(values, "controller")
        env_options = section(values, "env_options")
        try:  # the checkpoint remembers them as JSON
            json.dumps(env_options, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise BadInputError(f"env_options must be plain, finite values: {error}") from None
        return EnvSettings(**values)

    @property
    def subject(self) -> str:
        return self.settings.env

    def changes(self, own: EnvSettings) -> Iterable[tuple[str, bool]]:
        began_with = self.learned.description.get("began_with", {"env": None})
        return ((name, getattr(self.settings, name) != then) for name, then in began_with.items())

    def fixed_parts(self, task: Any, checkpoint: Checkpoint) -> None:
        checkpoint.description["began_with"] = {
            n: getattr(self.settings, n) for n in FIXED_SETTINGS
        }

    def open_rig(self, venue: Venue) -> EnvRig:
        if venue.wiring != Wiring() or venue.only_reads:
            raise BadInputError("an environment takes no option for arms, such as a port")
        need_extra("lab", "gymnasium")
        return EnvRig()

    def practice(self, rig: EnvRig) -> tuple["Training", Controller]:
        from gibbsarm.skills.gym_environment import Training

        if self.is_new:
            training = Training(self.settings, None, 0)
        else:
            controller = Controller.from_checkpoint(self.learned)
            training = Training(self.settings, controller, tick_of(self.learned))
        rig.callback(training.env.close)
        return training, training.controller

    def score(self, episodes: int = SCORED_EPISODES) -> Finding:
        from gibbsarm.skills.gym_environment import greedy_returns

        controller = Controller.from_checkpoint(self.learned)
        mean = float(np.mean(greedy_returns(self.settings, controller, episodes)))
        line = f"{self.subject} has a mean return of {mean:,.4g} over {episodes:,} greedy episodes"
        return Finding({"episodes": episodes, "mean_return": mean}, [line])

    def next_scoring(self, tick: int) -> float:
        every = self.settings.score_steps
        return (tick // every + 1) * every if every else math.inf

    def evaluate(self, venue: Venue, **options: Any) -> Performance:
        episodes = checks.whole_number("--episodes", options.pop("episodes", 50), 1, MAX_EPISODES)
        with self.open_rig(venue):
            reseeded = GymSkill(dataclasses.replace(self.settings, **options), self.learned)
            return Performance(reseeded.score(episodes))

    def report(self, stretches: list[Records]) -> Iterable[str | Section]:
        yield f"After {tick_of(self.learned):,} steps of practice."
        yield from self.curves(stretches)

    def curves(self, stretches: list[Records]) -> Iterable[Section]:
        episodes: list[tuple[int, float]] = []  # the last step of each whole one, and its return
        for rows in stretches:
            ends = np.flatnonzero(gathered([rows], "terminated") | gathered([rows], "truncated"))
            returns = np.diff(np.cumsum(gathered([rows], "reward"))[ends], prepend=0)
            episodes += zip(gathered([rows], "tick")[ends] + 1, returns, strict=True)
        groups = np.array_split(np.reshape(episodes, (-1, 2)), CURVE_POINTS)
        points = [(group[-1, 0], group[:, 1].mean()) for group in groups if len(group)]
        scores = self.learned.description.get("curve", [])
        curves = {"Mean return of an episode, exploring": points, "Greedy score": scores}
        yield Section("Learning", [Curve(*each, "steps", "return") for each in curves.items()])
