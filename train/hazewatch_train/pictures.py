"""What the workbench's pictures share: fonts for any class name, and grids of titled photos."""

import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure, FigureBase

from hazewatch.images import Pixels, read_image, resize
from hazewatch_train.messages import say
from hazewatch_train.tables import printable

BASE_FONT = "DejaVu Sans"
COLUMNS = 6
TILE_INCHES = 1.9
TILE_PIXELS = 200
LONGEST_NAME = 26
RIGHT, WRONG = "#14632a", "#b3261e"


class Tile(NamedTuple):
    image: Pixels
    title: str
    caption: str = ""
    colour: str = "black"


@contextmanager
def lettering(texts: Iterable[str]) -> Iterator[None]:
    """Draw inside this, with installed fonts that cover `texts`, and with `$` as plain text."""
    families, missing = [BASE_FONT], _lacking(font_manager.findfont(BASE_FONT), set("".join(texts)))
    # The files are searched, since matplotlib's own list misses fonts installed after its first use.
    for file in sorted(font_manager.findSystemFonts(), key=_font_rank) if missing else ():
        with suppress(RuntimeError, OSError):  # a font that matplotlib cannot use
            if missing and (still := _lacking(file, missing)) != missing:
                font_manager.fontManager.addfont(file)
                names = [font.name for font in font_manager.fontManager.ttflist if font.fname == file]
                families.append(next((name for name in names if name.endswith(" SC")), names[0]))
                missing = still
    if missing:
        say(f"No installed font can draw {''.join(sorted(missing))[:20]}; for Chinese, add fonts-noto-cjk")
    with (
        matplotlib.rc_context({"font.family": families, "text.parse_math": False}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def thumbnail(path: Path) -> Pixels:
    image = read_image(path)
    factor = min(1.0, TILE_PIXELS / max(image.shape[:2]))
    return resize(image, max(1, round(image.shape[1] * factor)), max(1, round(image.shape[0] * factor)))


def short(name: str) -> str:
    """Fit for a picture. The end of a file's name says the most."""
    name = printable(name)
    wide = len(re.findall("[^\0-\u2e7f]", name[-LONGEST_NAME:]))
    room = max(LONGEST_NAME - wide, LONGEST_NAME // 2)
    return name if len(name) <= room else f"…{name[1 - room :]}"


def save_grids(grids: Sequence[tuple[str, Sequence[Tile]]], path: Path) -> None:
    """One picture, with each titled grid below the one before."""
    texts = [title + "".join(tile.title + tile.caption for tile in tiles) for title, tiles in grids]
    heights = [math.ceil(len(tiles) / COLUMNS) * (TILE_INCHES + 0.4) + 0.45 for _, tiles in grids]
    with lettering(texts):
        figure = Figure((COLUMNS * TILE_INCHES, sum(heights)), layout="constrained")
        parts = figure.subfigures(len(grids), squeeze=False, height_ratios=heights)[:, 0]
        for part, (title, tiles) in zip(parts, grids, strict=True):
            part.suptitle(title)
            _draw_tiles(part, tiles)
        figure.savefig(path, dpi=100)


def _draw_tiles(part: FigureBase, tiles: Sequence[Tile]) -> None:
    for number, tile in enumerate(tiles, 1):
        axes = part.add_subplot(math.ceil(len(tiles) / COLUMNS), COLUMNS, number)
        axes.imshow(tile.image)
        axes.set_title(tile.title, fontsize=9, color=tile.colour)
        axes.annotate(
            tile.caption, (0.5, 0), (0, -3), "axes fraction", "offset points", ha="center", va="top", size=7
        )
        axes.set_axis_off()


def _lacking(file: str, letters: set[str]) -> set[str]:
    font = font_manager.get_font(file)
    return {letter for letter in letters if letter.isprintable() and not font.get_char_index(ord(letter))}


def _font_rank(file: str) -> tuple[bool, bool, str]:
    """Upright faces of ordinary weight first."""
    name = Path(file).name.lower()
    return bool(re.search("bold|black|light|thin|medium|italic|oblique", name)), "sans" not in name, name
