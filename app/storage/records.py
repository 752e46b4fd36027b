"""Per-tick records on disk: one file for each stretch of learning. See docs/formats.md."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller import BadInputError
from gibbsarm.storage.folder import RunFolder

FORMAT_VERSION = 1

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


def records_as_csv(folder: RunFolder) -> Iterator[bytes]:
    """One column for each number, in pieces, since a long run's text would not fit in memory."""
    stretches = record_stretches(folder)
    for dtype in [rows.dtype for rows in stretches[:1]]:
        headings = []
        for name in dtype.names or ():
            shape = dtype[name].shape
            parts = "xyz" if shape and name.endswith("_m") else range(1, sum(shape) + 1)
            headings += [f"{name}_{part}" for part in parts] or [name]
        yield ",".join(headings).encode() + b"\n"
    for rows in stretches:
        for row in rows:
            cells = (cell for value in row for cell in np.ravel(value).tolist())
            yield ",".join(map(repr, cells)).encode() + b"\n"
