"""Records as CSV, with one column for each number."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from gibbsarm.storage.records import Records, in_pieces

POINTS = ("tip", "target", "sample")


def records_as_csv(stretches: list[Records]) -> Iterator[bytes]:
    """In pieces, since a long run's text would not fit in memory."""
    for rows in stretches[:1]:
        yield ",".join(_headings(rows.dtype)).encode() + b"\n"
    for rows in filter(len, in_pieces(stretches)):
        columns = (rows[name] for name in rows.dtype.names or ())
        kinds = itertools.groupby(columns, lambda column: column.dtype.kind)
        blocks = [_lines(np.column_stack([*alike])) for _, alike in kinds]
        yield b"\n".join(map(b",".join, zip(*blocks, strict=True))) + b"\n"


def _headings(dtype: np.dtype[np.void]) -> Iterator[str]:
    for name in dtype.names or ():
        parts: list[object] = [*range(1, sum(dtype[name].shape) + 1)]
        if name.removesuffix("_m") in POINTS:
            parts[:3] = "xyz"
        yield from [f"{name}_{part}" for part in parts] or [name]


def _lines(block: NDArray[Any]) -> list[bytes]:
    """orjson writes a float's shortest exact digits ten times as fast as `repr`."""
    numbers = np.ascontiguousarray(block, float if block.dtype.kind == "f" else np.int64)
    text = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)
    unwritten = numbers[~np.isfinite(numbers)].tolist()  # JSON has no NaN or infinity
    return (text[2:-2].replace(b"null", b"%r") % (*unwritten,)).split(b"],[")
