"""Success at several discounts, on seeds that no result uses. It chose the peers' discounts."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
from learners import RltoolsSac, StableBaselinesSac
from tables import heading, row

TICKS = (3000, 6000, 9000)
TRIALS = {
    RltoolsSac: ((0.1, 0.3, 0.5, 0.7, 0.9), range(1000, 1004)),
    StableBaselinesSac: ((0.1, 0.3, 0.5, 0.7), range(1000, 1001)),
}


def success_rates(kind, discount, seed):
    learner = kind(seed, discount)
    return [(learner.train(ticks), learner.score())[1] for ticks in np.diff([0, *TICKS]).tolist()]


if __name__ == "__main__":
    print(heading("Peer", "Discount", *(f"{ticks:,} ticks" for ticks in TICKS)))
    for kind, (discounts, seeds) in TRIALS.items():
        for discount in discounts:
            # One at a time, since rltools compiles into a shared cache.
            with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
                runs = [pool.submit(success_rates, kind, discount, seed) for seed in seeds]
                rates = np.mean([run.result() for run in runs], axis=0)
            print(row(kind.__name__, discount, *(f"{rate:.1%}" for rate in rates)), flush=True)
