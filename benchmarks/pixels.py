"""Reaching for pixels, with no model of the arm or the camera."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
from reach_success import EXAMPLES, success_rates
from tables import SEEDS, heading, mean_and_worst, row

TICKS = (50, 200, 1200, 6000)

if __name__ == "__main__":
    print(heading("Within 5 pixels after", *(f"{ticks:,} ticks" for ticks in TICKS)))
    with ProcessPoolExecutor() as pool:
        runs = [{"path": EXAMPLES / "pixels.toml", "seed": seed} for seed in SEEDS]
        rates = np.array([*pool.map(success_rates, runs, [TICKS] * len(runs))])
    print(row("examples/pixels.toml", *map(mean_and_worst, rates.T)))
