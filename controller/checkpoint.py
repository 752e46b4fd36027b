"""The checkpoint file: a JSON description, raw arrays and a checksum. See docs/formats.md."""

import hashlib
import json
import math
import os
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.errors import BadInputError
from gibbsarm.controller.files import write_atomically

MAGIC = b"GIBBSARM"
FORMAT_VERSION = 1
PREAMBLE = struct.Struct("<8sII")  # magic, version, length of the JSON
CHECKSUM_BYTES = 32

Arrays = dict[str, NDArray[Any]]


def _by_field(part: str, arrays: Arrays) -> Arrays:
    """Name each array, and each field of a struct, so that files outlive a struct's layout."""
    named: Arrays = {}
    for name, array in arrays.items():
        if array.dtype.names:
            named |= {f"{part}/{member}": array[member] for member in array.dtype.names}
        else:
            named[f"{part}/{name}"] = array
    return named


@dataclass
class Checkpoint:
    description: dict[str, Any]
    arrays: Arrays = field(default_factory=dict)

    def add(self, part: str, arrays: Arrays) -> None:
        self.arrays |= _by_field(part, arrays)

    def part(self, part: str) -> Arrays:
        """What `add` stored under this part; empty if nothing."""
        paths = ((name.partition("/"), array) for name, array in self.arrays.items())
        return {name: array for (owner, _, name), array in paths if owner == part}

    def restore(self, part: str, arrays: Arrays) -> None:
        """Copy what `add` stored under this part into `arrays`."""
        for name, array in _by_field(part, arrays).items():
            if name not in self.arrays or self.arrays[name].shape != array.shape:
                raise BadInputError(f"the checkpoint does not fit these settings: {name} differs")
            array[...] = self.arrays[name]

    def write(self, path: str | os.PathLike[str]) -> None:
        layout = [[name, array.dtype.str, array.shape] for name, array in self.arrays.items()]
        header = json.dumps({**self.description, "arrays": layout}).encode()
        pieces: list[bytes | memoryview] = [PREAMBLE.pack(MAGIC, FORMAT_VERSION, len(header))]
        pieces += [header, *(array.ravel().data for array in self.arrays.values())]
        checksum = hashlib.sha256()
        for piece in pieces:
            checksum.update(piece)
        write_atomically(Path(path), [*pieces, checksum.digest()])

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        with Path(path).open("rb") as file:
            start = file.read(len(MAGIC))
            if not MAGIC.startswith(start):
                raise BadInputError(f"{path} is not a gibbsarm checkpoint")
            content = memoryview(start + file.read())
        body, checksum = content[:-CHECKSUM_BYTES], content[-CHECKSUM_BYTES:]
        if len(body) < PREAMBLE.size or hashlib.sha256(body).digest() != checksum:
            raise BadInputError(f"checkpoint {path} is truncated or damaged: its checksum is wrong")
        _, version, header_bytes = PREAMBLE.unpack_from(body)
        if version != FORMAT_VERSION:
            raise BadInputError(
                f"checkpoint {path} has format version {version}, and this gibbsarm reads "
                f"version {FORMAT_VERSION}: upgrade gibbsarm"
            )
        offset = PREAMBLE.size + header_bytes
        checkpoint = cls(json.loads(bytes(body[PREAMBLE.size : offset])))
        for name, dtype, shape in checkpoint.description.pop("arrays"):
            array = np.frombuffer(body, dtype, math.prod(shape), offset)
            checkpoint.arrays[name] = array.reshape(shape).copy()
            offset += array.nbytes
        return checkpoint
