"""Per-tick records on disk: one file for each stretch of learning. See docs/formats.md."""

import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller import BadInputError
from gibbsarm.controller.loop.records import Event
from gibbsarm.storage.folder import RunFolder

FORMAT_VERSION = 1
POINTS = ("tip", "target", "sample")

Records = NDArray[np.void]


def record_paths(folder: RunFolder) -> list[Path]:
    """In order, less any that a crash left empty."""
    paths = folder.records_path.glob("*.ticks")
    written = (path for path in paths if path.stem.isdecimal() and path.stat().st_size)
    return sorted(written, key=lambda path: int(path.stem))


def start_path(record_path: Path) -> Path:
    """The checkpoint from which a stretch of hardware practice can be recomputed."""
    return record_path.with_suffix(".start")


class RecordFile:
    """Appends rows after a line of JSON that describes them."""

    def __init__(self, folder: RunFolder, dtype: np.dtype[np.void], about: dict[str, Any]) -> None:
        number = max((int(path.stem) for path in record_paths(folder)), default=0) + 1
        folder.records_path.mkdir(exist_ok=True)
        self.path = folder.records_path / f"{number:04}.ticks"
        header = json.dumps({"format": FORMAT_VERSION, "columns": dtype.descr, **about}) + "\n"
        self._file = self.path.open("wb", buffering=0)
        self._good_bytes = 0
        self._write(header.encode())

    def append(self, records: Records) -> None:
        self._write(records.tobytes())

    def _write(self, content: bytes) -> None:
        # After a failed write, the next one overwrites the torn row that it left.
        self._file.seek(self._good_bytes)
        rest = memoryview(content)
        while rest:
            rest = rest[self._file.write(rest) :]
        self._good_bytes += len(content)

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()


def read_record_file(path: Path) -> tuple[dict[str, Any], Records]:
    """The header and the rows, which are mapped rather than read. A torn last row is left out."""
    with path.open("rb") as file:
        line = file.readline(2**20)
    try:
        header = json.loads(line)
    except ValueError:
        raise BadInputError(f"{path} is damaged: its first line is not JSON") from None
    if header["format"] != FORMAT_VERSION:
        raise BadInputError(f"{path} has format version {header['format']}: upgrade gibbsarm")
    dtype = np.dtype([tuple(column) for column in header["columns"]])
    count = (path.stat().st_size - len(line)) // dtype.itemsize
    return header, np.memmap(path, dtype, "r", len(line), count) if count else np.zeros(0, dtype)


def record_stretches(folder: RunFolder) -> list[Records]:
    """Each file's rows, less those that were run again after a crash."""
    stretches: list[Records] = []
    for path in record_paths(folder):
        header, rows = read_record_file(path)
        again = header["first_tick"]
        stretches = [*(old[: np.searchsorted(old["tick"], again)] for old in stretches), rows]
    return stretches


def load_records(run: str | os.PathLike[str]) -> Records:
    """Every recorded tick of a run, as a NumPy structured array."""
    stretches = record_stretches(RunFolder(run))
    if not stretches:
        raise BadInputError(f"{run} has no records")
    return np.concatenate(stretches)


def trend(
    stretches: list[Records], values: Callable[[Records], NDArray[Any]], parts: int
) -> list[tuple[int, float]]:
    """The last tick and the mean value of each of so many equal parts. NaNs are left out."""
    whole = np.concatenate([np.zeros(0), *map(values, stretches)])
    pieces = np.array_split(whole, parts)
    ends = zip(np.cumsum([len(piece) for piece in pieces]).tolist(), pieces, strict=True)
    return [(end, float(np.nanmean(piece))) for end, piece in ends if not np.isnan(piece).all()]


def task_rewards(rows: Records) -> NDArray[np.float64]:
    """NaN at the ticks when a user's task gave none."""
    return np.where(rows["events"] & int(Event.REWARDED), rows["reward"], np.nan)


def arrivals(rows: Records) -> NDArray[np.bool_]:
    return np.asarray(rows["events"] & int(Event.ARRIVED) != 0)


def records_as_csv(folder: RunFolder) -> Iterator[bytes]:
    """One column for each number, in pieces, since a long run's text would not fit in memory."""
    stretches = record_stretches(folder)
    for dtype in [rows.dtype for rows in stretches[:1]]:
        headings = []
        for name in dtype.names or ():
            shape = dtype[name].shape
            parts = "xyz" if name.removesuffix("_m") in POINTS else range(1, sum(shape) + 1)
            headings += [f"{name}_{part}" for part in parts] or [name]
        yield ",".join(headings).encode() + b"\n"
    for rows in stretches:
        for row in rows:
            cells = (cell for value in row for cell in np.ravel(value).tolist())
            yield ",".join(map(repr, cells)).encode() + b"\n"
