"""The parts of a tick, each called from Python."""

import itertools

import numpy as np
import pytest
from reach_success import new_lesson

from gibbsarm.controller import Controller
from gibbsarm.controller.tasks.settings import REACH_CONTROLLER

LAYOUTS = {
    "reach": (5, vars(REACH_CONTROLLER) | {"averaging": 1}),
    "paper": (8, {"preset": "paper"}),
}
layouts = pytest.mark.parametrize("layout", LAYOUTS)
pytestmark = pytest.mark.benchmark(group="parts", max_time=0.5)


def practised(layout, **changes):
    """A controller with some weights, an endless supply of states, and an action."""
    actions, settings = LAYOUTS[layout]
    controller = Controller([0] * 8, [1] * 8, [0] * actions, [1] * actions, **settings | changes)
    states = itertools.cycle(list(np.random.default_rng(0).random((1024, 8))))
    action = controller.act(next(states))
    for _ in range(500):
        action = controller.step(-action[0], next(states))
    return controller, states, action


@layouts
def test_tile_lookup(benchmark, layout):
    controller, states, action = practised(layout)
    assert benchmark(lambda: controller.q(next(states), action)) != 0


@layouts
@pytest.mark.parametrize("sweeps", [1, 101])
def test_gibbs_sweeps(benchmark, layout, sweeps):
    controller, states, action = practised(layout, sweeps=sweeps)
    assert benchmark(lambda: controller.act(next(states), out=action)) is action


@layouts
def test_update(benchmark, layout):
    controller, states, action = practised(layout)
    before = controller.weights_sha256
    benchmark(lambda: controller.learn(next(states), action, -1, next(states)))
    assert controller.weights_sha256 != before


def test_whole_tick(benchmark):
    lesson = new_lesson()
    lesson.rig.loop.run(lesson.task, 2400)
    benchmark(lesson.rig.loop.run, lesson.task, 1)
    assert lesson.skill.simulated_score().success_rate > 0.8


def test_whole_tick_with_every_tile_hit(benchmark):
    lesson = new_lesson()
    controller = lesson.controller.with_tiles(lesson.controller.tiles.everywhere())
    task = lesson.skill.practice_task(controller, lesson.rig.loop.guard)
    lesson.rig.run(task, 50)
    benchmark(lesson.rig.loop.run, task, 1)
    assert controller.learner.state["weights"].reshape(len(controller.tiles), -1).any(axis=1).all()
