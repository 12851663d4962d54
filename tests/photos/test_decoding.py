import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import hazewatch
from hazewatch.errors import CorruptImageError
from hazewatch.images import decode, read_image
from hazewatch.starter import add_haze, starter_photos

EXIF_ORIENTATION = 0x0112


def saved(picture, format, **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def turned_by_exif(picture):
    exif = Image.Exif()
    exif[EXIF_ORIENTATION] = 6
    return saved(picture.transpose(Image.Transpose.ROTATE_90), "JPEG", quality=92, exif=exif)


def sixteen_bits(picture):
    import cv2

    return cv2.imencode(".png", np.asarray(picture)[..., ::-1].astype(np.uint16) * 257)[1].tobytes()


FORMS = {
    "jpeg": lambda picture: saved(picture, "JPEG", quality=92),
    "progressive": lambda picture: saved(picture, "JPEG", quality=92, progressive=True),
    "cmyk": lambda picture: saved(picture.convert("CMYK"), "JPEG", quality=92),
    "trailing bytes": lambda picture: saved(picture, "JPEG", quality=92) + b"\0camera notes" * 20,
    "alpha": lambda picture: saved(picture.convert("RGBA"), "PNG"),
    "16 bits": sixteen_bits,
    "webp": lambda picture: saved(picture, "WEBP", quality=95),
    "tiff": lambda picture: saved(picture, "TIFF"),
    "exif": turned_by_exif,
}


@pytest.fixture(scope="module", params=["clean", "hazy"])
def photo(request):
    pixels = read_image(starter_photos()[0], 2000)
    if request.param == "hazy":
        pixels = add_haze(pixels, 0.9, np.random.default_rng(0))
    return request.param, Image.fromarray(pixels).resize((1600, 1100), Image.Resampling.LANCZOS)


@pytest.fixture(scope="module")
def small_jpeg():
    return saved(Image.open(starter_photos()[0]).resize((96, 64)), "JPEG")


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_photo_gets_the_same_verdict(photo, form):
    label, picture = photo
    verdict = hazewatch.classify(FORMS[form](picture))
    assert verdict.label == label
    assert verdict.haze_index == pytest.approx(hazewatch.classify(np.asarray(picture)).haze_index, abs=4)


def test_a_grey_photo_is_read(photo):
    label, picture = photo
    assert hazewatch.classify(saved(picture.convert("L"), "JPEG")).label == label


def test_channels_are_rgb():
    assert decode(saved(Image.new("RGB", (4, 4), (200, 100, 0)), "PNG"))[0, 0].tolist() == [200, 100, 0]


@pytest.mark.parametrize(("size", "shape"), [((1920, 1080), (270, 480, 3)), ((400, 300), (300, 400, 3))])
def test_a_large_jpeg_is_decoded_small(size, shape):
    assert decode(saved(Image.new("RGB", size), "JPEG")).shape == shape


@given(share=st.floats(0, 1, exclude_max=True))
def test_a_jpeg_cut_anywhere_is_corrupt(small_jpeg, share):
    with pytest.raises(CorruptImageError):
        decode(small_jpeg[: int(share * len(small_jpeg))])


def test_a_thumbnail_does_not_hide_a_cut(small_jpeg):
    thumbnail = b"\xff\xe1" + struct.pack(">H", len(small_jpeg) + 2) + small_jpeg
    whole = small_jpeg[:2] + thumbnail + small_jpeg[2:]
    assert decode(whole).shape == (64, 96, 3)
    with pytest.raises(CorruptImageError, match="cut short"):
        decode(whole[:-200])


@pytest.mark.parametrize("form", ["alpha", "webp", "tiff", "progressive"])
def test_other_cut_files_are_corrupt(photo, form):
    content = FORMS[form](photo[1].resize((200, 150)))
    assert hazewatch.classify(content[: len(content) * 2 // 3]).status == "corrupt"


@given(position=st.integers(0, 700), byte=st.integers(0, 255))
def test_a_damaged_header_gives_a_picture_or_a_clear_error(small_jpeg, position, byte):
    damaged = small_jpeg[:position] + bytes([byte]) + small_jpeg[position + 1 :]
    assert hazewatch.classify(damaged).status in {"ok", "dark", "blocked", "corrupt"}


def test_too_many_pixels_are_refused_from_the_header(tmp_path, small_jpeg, hazewatch, monkeypatch):
    monkeypatch.delenv("OPENCV_IO_MAX_IMAGE_PIXELS")  # the command must set it, and not inherit ours
    size_at = small_jpeg.index(b"\xff\xc0") + 5
    huge = struct.pack(">HH", 20_000, 20_000)
    (tmp_path / "huge.jpg").write_bytes(small_jpeg[:size_at] + huge + small_jpeg[size_at + 4 :])
    png = saved(Image.new("L", (8, 8)), "PNG")
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + png[24:29]
    (tmp_path / "huge.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    assert hazewatch("classify", tmp_path).stdout.count("more than 120 megapixels") == 2
