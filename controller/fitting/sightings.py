"""What a sensor saw while the arm moved, and when."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.loop.records import Event
from gibbsarm.controller.motion.rotations import Floats

# Speeds are taken over this long each way, or the encoders' steps would show in them.
SMOOTHING_S = 0.05


@dataclass(frozen=True)
class Sightings:
    read_s: Floats
    read_rad: Floats
    seen_s: Floats  # by the sensor's own account
    samples: Floats
    moves: NDArray[np.int64]  # the number of the move during which each was taken

    @classmethod
    def from_records(cls, moves: list[NDArray[np.void]], dimensions: int) -> Self:
        """A sample that served for several ticks counts once."""
        rows = np.concatenate(moves)
        numbers = np.repeat(np.arange(len(moves)), [*map(len, moves)])
        was_read = rows["events"] & int(Event.BAD_REPLY | Event.TASK_PAUSED) == 0
        rows, numbers = rows[was_read], numbers[was_read]
        read_ns = rows["due_ns"] + rows["late_ns"] - rows["due_ns"][:1]
        seen = np.flatnonzero(rows["events"] & int(Event.NO_SAMPLE) == 0)
        seen_ns, firsts = np.unique((read_ns - rows["sample_age_ns"])[seen], return_index=True)
        samples, numbers = rows["sample"][seen[firsts], :dimensions], numbers[seen[firsts]]
        return cls(read_ns / 1e9, rows["joints_rad"], seen_ns / 1e9, samples, numbers)

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, kept: Any) -> Self:
        parts = {name: getattr(self, name)[kept] for name in ("seen_s", "samples", "moves")}
        return dataclasses.replace(self, **parts)

    def thinned(self, most: int) -> Self:
        return self[:: -(-len(self) // most)]

    def poses_rad(self, earlier_s: float = 0.0) -> Floats:
        times_s = self.seen_s - earlier_s
        return np.transpose([np.interp(times_s, self.read_s, joint) for joint in self.read_rad.T])

    def speeds_rad_s(self, earlier_s: float) -> Floats:
        after, before = (self.poses_rad(earlier_s + way * SMOOTHING_S) for way in (-1, 1))
        return np.asarray((after - before) / (2 * SMOOTHING_S))
