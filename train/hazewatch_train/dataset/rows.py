"""Arrays of one shape, kept on disk so that memory does not grow with the data set."""

import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class Rows:
    """Any thread may read. The file has no name, so it is gone however the process ends."""

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike, scratch: Path | None) -> None:
        self.shape, self.dtype, self.scratch = shape, dtype, scratch
        self._file = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, row: NDArray[Any]) -> None:
        self._file.write(np.ascontiguousarray(row, self.dtype).data)
        self._file.flush()

    def __getitem__(self, index: int) -> NDArray[Any]:
        # Read, not mapped: mapped pages would count as this process's memory.
        row = np.empty(self.shape, self.dtype)
        os.preadv(self._file.fileno(), [row.data], int(index) * row.nbytes)
        return row

    def each(self, indices: Iterable[int]) -> Iterator[NDArray[Any]]:
        return (self[index] for index in indices)
