"""Per-tick records on disk: one file for each stretch of learning. See docs/formats.md."""

import bisect
import json
import mmap
import os
import shutil
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller import BadInputError
from gibbsarm.controller.files import write_atomically
from gibbsarm.controller.loop.records import Event
from gibbsarm.storage.run import Run, tick_of

FORMAT_VERSION = 1
ROWS_AT_ONCE = 8192
# Records leave this much of the disk to checkpoints, and to everything else on the machine.
LEAST_FREE_BYTES = 16 * 2**20

Records = NDArray[np.void]


def in_pieces(stretches: Iterable[Records]) -> Iterator[Records]:
    """A few rows at a time. Mapped rows that have been read are let go, so memory stays small."""
    for rows in stretches:
        source: Any = rows
        while isinstance(source, np.ndarray):
            source = source.base
        for first in range(0, max(len(rows), 1), ROWS_AT_ONCE):
            yield rows[first : first + ROWS_AT_ONCE]
            if isinstance(source, mmap.mmap):
                source.madvise(mmap.MADV_DONTNEED)


def gathered(stretches: Iterable[Records], values: Callable[[Records], Any] | str) -> NDArray[Any]:
    """One whole column, or what a function makes of each row."""
    pick = itemgetter(values) if isinstance(values, str) else values
    return np.concatenate([np.array(pick(rows)) for rows in in_pieces(stretches)] or [np.zeros(0)])


def has_sample(rows: Records) -> NDArray[np.bool_]:
    return np.asarray(rows["events"] & int(Event.NO_SAMPLE | Event.TASK_PAUSED) == 0)


def picked(rows: Records, places: NDArray[np.intp]) -> Records:
    """`rows[places]`, for rising places."""
    groups = np.split(
        places % ROWS_AT_ONCE, places.searchsorted(range(0, len(rows), ROWS_AT_ONCE)[1:])
    )
    return np.concatenate([few[own] for few, own in zip(in_pieces([rows]), groups, strict=True)])


class RecordFile:
    """Appends rows after a line of JSON that describes them."""

    def __init__(self, path: Path, dtype: np.dtype[np.void], about: dict[str, Any]) -> None:
        header = json.dumps({"format": FORMAT_VERSION, "columns": dtype.descr, **about}) + "\n"
        write_atomically(path, [header.encode()])
        self.path, self._good_bytes = path, len(header)
        self._file = path.open("r+b", buffering=0)

    def append(self, records: Records) -> None:
        if len(records) and shutil.disk_usage(self.path).free < LEAST_FREE_BYTES:
            raise OSError(f"the disk has less than {LEAST_FREE_BYTES // 2**20} MB free")
        # After a failed write, the next one overwrites the torn row that it left.
        self._file.seek(self._good_bytes)
        rest = memoryview(records.tobytes())
        while rest:
            rest = rest[self._file.write(rest) :]
        self._good_bytes += records.nbytes

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()


class Stretch(NamedTuple):
    number: int
    about: dict[str, Any]  # its file's header
    rows: Records

    @classmethod
    def read(cls, run: Run, number: int, last: int | None = None) -> "Stretch":
        """Rows are mapped rather than read. Those that are torn, or zeros, are left out."""
        path = run.records_path(number)
        with path.open("rb") as file:
            line = file.readline(2**20)
        try:
            about = json.loads(line)
            if about["format"] > FORMAT_VERSION:
                raise BadInputError(f"{path} has format {about['format']}: upgrade gibbsarm")
            dtype, first_tick = np.dtype([*map(tuple, about["columns"])]), about["first_tick"]
        except (json.JSONDecodeError, UnicodeError, KeyError, TypeError):
            raise BadInputError(f"{path} is damaged in its first line") from None
        count = (path.stat().st_size - len(line)) // dtype.itemsize
        rows = np.memmap(path, dtype, "r", len(line), count) if count else np.zeros(0, dtype)
        rows = rows[-(last or count) :]
        is_sound = gathered([rows], "tick") >= first_tick + np.arange(count - len(rows), count)
        is_whole = is_sound[: (sound := np.count_nonzero(is_sound))].all()
        return cls(number, about, rows[:sound] if is_whole else rows[is_sound])

    def widened(self, dtype: np.dtype[np.void]) -> "Stretch":
        """With NaN in the columns that a later release added to the same run."""
        if not (added := {*(dtype.names or ())} - {*(self.rows.dtype.names or ())}):
            return self
        rows = np.empty(len(self.rows), dtype)
        for name in dtype.names or ():
            rows[name] = np.nan if name in added else self.rows[name]
        return self._replace(rows=rows)

    def before(self, tick: int) -> "Stretch":
        return self._replace(rows=self.rows[: bisect.bisect_left(self.rows["tick"], tick)])


class History(NamedTuple):
    """All of a run's records that can be read, less those that were run again after a crash."""

    stretches: list[Stretch]
    flaws: list[str]

    @classmethod
    def of(cls, run: Run) -> "History":
        stretches, flaws, ticks = list[Stretch](), [], 0
        with suppress(BadInputError):  # first, as a run under way has records up to any save
            ticks = tick_of(run.learned())
        for number in run.stretch_numbers():
            try:
                new = Stretch.read(run, number)
                stretches = [*(old.before(new.about["first_tick"]) for old in stretches), new]
            except BadInputError as error:
                flaws.append(str(error))
        recorded = np.append(-1, gathered((each.rows for each in stretches), "tick")).astype(int)
        gaps = np.diff(recorded, append=max(ticks, recorded[-1] + 1)) - 1
        if gaps.any():
            first = recorded[np.flatnonzero(gaps)[0]] + 1
            flaws.append(f"{gaps.sum():,} ticks have no record, the first being tick {first:,}")
        return cls([each.widened(stretches[-1].rows.dtype) for each in stretches], flaws)

    @property
    def rows(self) -> list[Records]:
        return [stretch.rows for stretch in self.stretches]


def latest_rows(run: Run, count: int) -> Records | None:
    """Of a run that may be under way."""
    numbers = run.stretch_numbers()
    return Stretch.read(run, numbers[-1], count).rows if numbers else None


def load_records(run: str | os.PathLike[str]) -> Records:
    """Every recorded tick of a run, as a NumPy structured array. Warns of any that are missing."""
    history = History.of(Run(run))
    if not history.stretches:
        raise BadInputError("; ".join([f"{run} has no records", *history.flaws]))
    for flaw in history.flaws:
        warnings.warn(f"the records of {run} are not whole: {flaw}", stacklevel=2)
    return np.concatenate(history.rows)


def trend(
    stretches: list[Records], values: Callable[[Records], NDArray[Any]], parts: int
) -> list[tuple[int, float]]:
    """The last tick and the mean value of each of so many equal parts. NaNs are left out."""
    pieces = np.array_split(gathered(stretches, values), parts)
    ends = zip(np.cumsum([len(piece) for piece in pieces]).tolist(), pieces, strict=True)
    return [(end, float(np.nanmean(piece))) for end, piece in ends if not np.isnan(piece).all()]
