"""The thread that does all of a run's writing, so that the loop never waits for a disk."""

import threading
import time
from pathlib import Path
from typing import Any

from gibbsarm.controller.checkpoint import Arrays, Checkpoint
from gibbsarm.controller.loop.loop import Loop
from gibbsarm.controller.loop.records import RecordRing
from gibbsarm.controller.loop.snapshot import Snapshot
from gibbsarm.storage.folder import RunFolder
from gibbsarm.storage.records import RecordFile, start_path

DRAIN_SECONDS = 0.05


class Recorder(threading.Thread):
    """Saves `parts` of the loop's state on top of `fixed`, the part that never changes."""

    def __init__(
        self,
        folder: RunFolder,
        loop: Loop,
        fixed: Checkpoint,
        parts: dict[str, Arrays],
        checkpoint_seconds: float,
        about: dict[str, Any],
    ) -> None:
        super().__init__(name="recorder", daemon=True)
        self.folder, self._checkpoint_seconds = folder, checkpoint_seconds
        self._ring = loop.records = RecordRing(loop.guard.joint_count, loop.sensor is not None)
        self._snapshot = loop.snapshot = Snapshot(parts)
        self._checkpoint = Checkpoint(fixed.description, dict(fixed.arrays))
        for part, arrays in self._snapshot.parts.items():
            self._checkpoint.add(part, arrays)
        self._finishing = threading.Event()
        self._unwritten_records = 0
        self.disk_error: OSError | None = None
        self.save_to(folder.checkpoint_path)
        self._file = RecordFile(folder, self._ring.dtype, {"first_tick": loop.tick_count, **about})
        if loop.clock.real_time:
            self.save_to(start_path(self._file.path))

    @property
    def dropped_records(self) -> int:
        return self._ring.dropped + self._unwritten_records

    def save_to(self, path: Path) -> None:
        """Save the present state. The loop must not be running."""
        self._snapshot.take()
        self._checkpoint.write(path)

    def run(self) -> None:
        save_due = time.monotonic() + self._checkpoint_seconds
        requested = False
        while not self._finishing.wait(min(DRAIN_SECONDS, self._checkpoint_seconds)):
            ready = requested and not self._snapshot.pending
            self._drain()
            if ready:
                try:
                    self._file.sync()
                    self._checkpoint.write(self.folder.checkpoint_path)
                except OSError as error:
                    self.disk_error = error
                requested, save_due = False, time.monotonic() + self._checkpoint_seconds
            elif not requested and (self._snapshot.is_urgent or time.monotonic() >= save_due):
                self._snapshot.is_urgent = False
                self._snapshot.request()
                requested = True

    def finish(self, *, save: bool) -> None:
        """Write what is left once the loop has stopped. Raises if the last save fails."""
        self._finishing.set()
        self.join()
        try:
            self._drain()
            if save:
                self.save_to(self.folder.checkpoint_path)
            self._file.sync()
        finally:
            self._file.close()

    def _drain(self) -> None:
        records = self._ring.drain()
        try:
            self._file.append(records)
        except OSError as error:
            self.disk_error = error
            self._unwritten_records += len(records)
