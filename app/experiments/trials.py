"""What the experiments share: the `lab` extra, and running trials side by side."""

import importlib.util
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from gibbsarm.controller import BadInputError

Result = TypeVar("Result")


def need_lab(*modules: str) -> None:
    if missing := [name for name in modules if not importlib.util.find_spec(name)]:
        raise BadInputError(
            f'this needs {" and ".join(missing)}, from the lab extra: pip install ".[lab]"'
        )


def in_parallel(
    trial: Callable[..., Result], arguments: Iterable[tuple[Any, ...]], jobs: int | None
) -> list[Result]:
    """Each trial takes its seed as an argument, so the number of workers changes nothing."""
    import joblib

    return list(joblib.Parallel(jobs or -1)(joblib.delayed(trial)(*given) for given in arguments))


def mean_and_error(samples: ArrayLike) -> tuple[Any, Any]:
    """The mean over the first axis, and its standard error."""
    values = np.asarray(samples, float)
    return values.mean(axis=0), values.std(axis=0, ddof=1) / np.sqrt(len(values))
