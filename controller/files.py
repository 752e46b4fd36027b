"""Writing files so that a crash or a power cut leaves the old one or the new one, whole."""

import os
import uuid
from collections.abc import Iterable
from pathlib import Path

UNFINISHED = ".*.part"


def write_atomically(path: Path, pieces: Iterable[bytes | memoryview]) -> None:
    unfinished = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        with unfinished.open("xb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        unfinished.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
