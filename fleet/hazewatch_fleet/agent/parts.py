"""Parts: the code, each library and the model, unpacked once and shared between releases."""

import compileall
import hashlib
import io
import json
import shutil
import subprocess
import tarfile
import zlib
from pathlib import Path

from hazewatch.errors import HazewatchError

CHECKSUMS = ".checksums.json"


def unpack(chunks: list[Path], part: Path) -> None:
    """Each chunk is named by its SHA-256. The part appears whole or not at all."""
    if not all(map(chunk_is_whole, chunks)):
        raise HazewatchError(f"{part.name} was damaged on its way to the station; deploy again")
    draft = part.with_name(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    with tarfile.open(fileobj=io.BytesIO(b"".join(map(Path.read_bytes, chunks))), mode="r|xz") as archive:
        for member in archive:
            path = draft / member.name
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                shutil.copyfileobj(archive.extractfile(member) or io.BytesIO(), file)
    if not compileall.compile_dir(draft, quiet=2):
        raise HazewatchError(f"{part.name} could not be byte-compiled; is the disk full?")
    files = (path for path in draft.rglob("*") if path.is_file())
    checksums = {str(path.relative_to(draft)): _checksum(path) for path in files}
    (draft / CHECKSUMS).write_text(json.dumps(checksums))
    flush_disk(draft)
    shutil.rmtree(part, ignore_errors=True)
    draft.rename(part)
    for chunk in chunks:
        chunk.unlink(missing_ok=True)


def chunk_is_whole(chunk: Path) -> bool:
    return chunk.is_file() and hashlib.sha256(chunk.read_bytes()).hexdigest() == chunk.name


def is_intact(part: Path) -> bool:
    """SD cards rot. A damaged part counts as missing, so the next deploy sends it again."""
    try:
        checksums = json.loads((part / CHECKSUMS).read_bytes())
        return all(_checksum(part / name) == checksum for name, checksum in checksums.items())
    except (OSError, ValueError):
        return False


def flush_disk(path: Path) -> None:
    """One flush of the file system costs an SD card far less than one for each file."""
    subprocess.run(["sync", "-f", path], check=True)


def _checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes())
