"""What must be known about a JPEG before it is decoded."""

from hazewatch.errors import CorruptImageError

START_OF_IMAGE = b"\xff\xd8"
END_OF_IMAGE = b"\xff\xd9"
START_OF_SCAN = 0xDA
FRAME_HEADERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
MAX_HEADER_STEPS = 10_000


def whole_jpeg_size(data: bytes) -> tuple[int, int]:
    """Return (width, height), or refuse a file that was cut short.

    OpenCV 4 fills the missing part with grey, which would read as haze. Walking the segments
    skips an EXIF thumbnail's own end marker, and bytes after the real one do no harm.
    """
    position, size = len(START_OF_IMAGE), None
    for _ in range(MAX_HEADER_STEPS):
        position = data.find(b"\xff", position)
        if position < 0 or position + 9 > len(data):
            break
        marker = data[position + 1]
        if marker in (0x00, 0xFF):  # padding
            position += 1
            continue
        if marker == START_OF_SCAN:
            if size and data.rfind(END_OF_IMAGE, position) >= 0:
                return size
            break
        if marker in FRAME_HEADERS:
            size = _number(data, position + 7), _number(data, position + 5)
        position += 2 + _number(data, position + 2)
    raise CorruptImageError("the JPEG is cut short or damaged")


def _number(data: bytes, position: int) -> int:
    return int.from_bytes(data[position : position + 2])
