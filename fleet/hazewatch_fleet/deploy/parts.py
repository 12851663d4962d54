"""The host's side of a part: a name that tells its contents, and an archive made only when it is needed."""

import hashlib
import io
import json
import tarfile
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import hazewatch

CHUNK_BYTES = 2**20  # the most that a cut link wastes
# On OpenCV, the default preset saves another 15% and takes six times as long.
XZ_PRESET = 0
STATION_CODE = Path(hazewatch.__file__).parent
HOST_ONLY = ("starter", "shipped")


class Archive(NamedTuple):
    chunks: dict[str, bytes]  # by SHA-256, in order
    unpacked_bytes: int


class Part(NamedTuple):
    name: str
    make: Callable[[], bytes]  # returns what `pack` does


@cache
def archive(part: Part) -> Archive:
    size, _, packed = part.make().partition(b"\n")
    chunks = [packed[start : start + CHUNK_BYTES] for start in range(0, len(packed), CHUNK_BYTES)]
    return Archive({hashlib.sha256(chunk).hexdigest(): chunk for chunk in chunks}, int(size))


def pack(files: Iterable[tuple[str, bytes]]) -> bytes:
    """A line with the unpacked size, then a .tar.xz. The same files always give the same bytes."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:xz", preset=XZ_PRESET) as tar:
        for name, content in files:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return b"%d\n" % tar.offset + packed.getvalue()


def short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:8]


@cache
def code_part(python_version: str) -> Part:
    """A part holds byte code, so each Python has its own."""
    return Part(f"hazewatch-{code_version()}-py{python_version}", lambda: pack(_code().items()))


@cache
def code_version() -> str:
    """A checkout changes between versions, so the version alone does not tell its code."""
    return f"{hazewatch.__version__}+{short_hash([(name, text.decode()) for name, text in _code().items()])}"


@cache
def _code() -> dict[str, bytes]:
    paths = sorted(path.relative_to(STATION_CODE) for path in STATION_CODE.rglob("[!.]*.py"))
    return {
        f"hazewatch/{path.as_posix()}": (STATION_CODE / path).read_bytes()
        for path in paths
        if path.parts[0] not in HOST_ONLY
    }
