"""Print the reach task's success rates as a Markdown table, on seeds not used for tuning."""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from tables import SEEDS, heading, mean_and_worst, row

from gibbsarm.reaching import untrained_controller
from gibbsarm.settings import load_settings
from gibbsarm.simulation import simulated_loop
from gibbsarm.storage.lesson import Lesson

EXAMPLES = Path(__file__).parents[1] / "examples"
TICKS = (1200, 2400, 6000)
CASES = {
    "SO-101, ideal servos": {"servo": "ideal"},
    "OpenManipulator-X": {"arm": "open-manipulator-x"},
    "desk3.urdf (3 joints)": {"arm": str(EXAMPLES / "arms/desk3.urdf")},
    "offset6.urdf (6 joints)": {"arm": str(EXAMPLES / "arms/offset6.urdf")},
    "snake7.urdf (7 joints)": {"arm": str(EXAMPLES / "arms/snake7.urdf")},
}


def new_lesson(settings):
    return Lesson(settings, untrained_controller(settings), simulated_loop(settings))


def practise_until(lesson, tick):
    lesson.loop.run(lesson.task, tick - lesson.loop.tick_count)
    assert lesson.loop.tick_count == tick, "the run stopped early"
    return lesson.score()


def success_rates(options, marks=TICKS):
    lesson = new_lesson(load_settings(**{"path": None} | options))
    return [practise_until(lesson, ticks).success_rate for ticks in marks]


if __name__ == "__main__":
    print(heading("Arm", *(f"{ticks:,} ticks" for ticks in TICKS)))
    with ProcessPoolExecutor() as pool:
        for name, options in CASES.items():
            rates = np.array([*pool.map(success_rates, [options | {"seed": s} for s in SEEDS])])
            print(row(name, *map(mean_and_worst, rates.T)))
