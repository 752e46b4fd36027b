"""Success at several discounts, on seeds that no result uses. It chose the peers' discounts."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
from learners import RltoolsSac, StableBaselinesSac
from tables import heading, row

TRIALS = {
    RltoolsSac: ((0.1, 0.3, 0.5, 0.7, 0.9, 0.95), (6000, 12_000, 24_000)),
    StableBaselinesSac: ((0.1, 0.3, 0.5, 0.9), (3000, 6000, 9000)),
}
SEEDS = range(1000, 1003)


def success_rates(kind, discount, marks, seed):
    learner = kind(seed, discount)
    return [(learner.train(ticks), learner.score())[1] for ticks in np.diff([0, *marks]).tolist()]


if __name__ == "__main__":
    for kind, (discounts, marks) in TRIALS.items():
        print(heading(f"{kind.__name__} at discount", *(f"{ticks:,} ticks" for ticks in marks)))
        for discount in discounts:
            # One at a time, since rltools compiles into a shared cache.
            with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
                runs = [pool.submit(success_rates, kind, discount, marks, seed) for seed in SEEDS]
                rates = np.mean([run.result() for run in runs], axis=0)
            print(row(discount, *(f"{rate:.1%}" for rate in rates)), flush=True)
