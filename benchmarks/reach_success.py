"""Print the reach task's success rates as a Markdown table, on seeds not used for tuning."""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from gibbsarm.controller.tasks.settings import reach_controller
from gibbsarm.settings import load_settings
from gibbsarm.simulation import simulated_loop
from gibbsarm.storage.lesson import Lesson

EXAMPLES = Path(__file__).parents[1] / "examples" / "arms"
SEEDS = range(100, 110)
TICKS = (1200, 2400, 6000)
CASES = {
    "SO-101": {},
    "SO-101, ideal servos": {"servo": "ideal"},
    "OpenManipulator-X": {"arm": "open-manipulator-x"},
    "desk3.urdf (3 joints)": {"arm": str(EXAMPLES / "desk3.urdf")},
    "offset6.urdf (6 joints)": {"arm": str(EXAMPLES / "offset6.urdf")},
    "snake7.urdf (7 joints)": {"arm": str(EXAMPLES / "snake7.urdf")},
}


def success_rates(options):
    settings = load_settings(None, **options)
    controller = reach_controller(settings.model, settings.controller, settings.seed)
    lesson, rates = Lesson(settings, controller, simulated_loop(settings)), []
    for ticks in TICKS:
        lesson.loop.run(lesson.task, ticks - lesson.loop.tick_count)
        rates.append(lesson.score().success_rate)
    return rates


if __name__ == "__main__":
    print("| Arm |", " | ".join(f"{ticks:,} ticks" for ticks in TICKS), "|")
    print("|---" * (len(TICKS) + 1) + "|")
    with ProcessPoolExecutor() as pool:
        for name, options in CASES.items():
            rates = np.array([*pool.map(success_rates, [options | {"seed": s} for s in SEEDS])])
            print(
                f"| {name} |", " | ".join(f"{r.mean():.1%} ({r.min():.1%})" for r in rates.T), "|"
            )
