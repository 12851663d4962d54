"""A layer's feature maps, drawn as a sheet of its channels."""

import math
import re
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from hazewatch.images import Pixels

Maps = NDArray[np.float32]  # height, width, channels
SHEET_WIDTH = 1600
LEAST_TILE, MOST_TILE = 40, 240
TITLE_HEIGHT = 34
DEAD_COLOUR, CROSS_COLOUR = (70, 70, 70), (60, 60, 235)  # blue first, as OpenCV draws
SHEET_NAME = re.compile(r"\d{3}-.*\.png")


def dead_channels(maps: Maps) -> NDArray[np.bool_]:
    """Those that give one value everywhere; where there is only one place, those that give 0."""
    return np.asarray((np.ptp(maps, axis=(0, 1)) if maps[..., 0].size > 1 else maps[0, 0]) == 0)


def save_sheets(maps: dict[str, Maps], folder: Path) -> None:
    """In place of an earlier model's sheets, which would pass for layers of this one."""
    for stale in folder.glob("*"):
        if SHEET_NAME.fullmatch(stale.name):
            stale.unlink()
    for number, (name, layer_maps) in enumerate(maps.items(), 1):
        folder.mkdir(exist_ok=True)
        plain = re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[:80]
        png = cv2.imencode(".png", draw_sheet(plain, layer_maps))[1]
        (folder / f"{number:03}-{plain}.png").write_bytes(png.tobytes())


def draw_sheet(name: str, maps: Maps) -> Pixels:
    """Each channel is stretched over the whole colour scale. A dead one is crossed out, in its place."""
    height, width, channels = maps.shape
    side = int(np.clip(SHEET_WIDTH // math.ceil(math.sqrt(2 * channels)), LEAST_TILE, MOST_TILE))
    columns, dead = SHEET_WIDTH // side, dead_channels(maps)
    sheet = np.full((TITLE_HEIGHT + math.ceil(channels / columns) * side, SHEET_WIDTH, 3), 255, np.uint8)
    title = f"{name}: {height}x{width}, {channels} channels, {dead.sum()} dead (crossed out)"
    cv2.putText(sheet, title, (4, 23), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (0, 0, 0), 1, cv2.LINE_AA)
    axes = (0, 1) if height * width > 1 else None  # single values are compared with each other
    levels = 255 * (maps - maps.min(axes)) / np.maximum(np.ptp(maps, axes), np.finfo(np.float32).tiny)
    inner = side - 2
    for channel, level in enumerate(np.moveaxis(levels.astype(np.uint8), 2, 0)):
        if dead[channel]:
            tile: cv2.typing.MatLike = np.full((inner, inner, 3), DEAD_COLOUR, np.uint8)
            cv2.line(tile, (0, 0), (inner, inner), CROSS_COLOUR, 1, cv2.LINE_AA)
            cv2.line(tile, (0, inner), (inner, 0), CROSS_COLOUR, 1, cv2.LINE_AA)
        else:
            method = cv2.INTER_AREA if inner < width else cv2.INTER_NEAREST_EXACT
            tile = cv2.applyColorMap(
                cv2.resize(level, (inner, inner), interpolation=method), cv2.COLORMAP_VIRIDIS
            )
        top, left = TITLE_HEIGHT + channel // columns * side, channel % columns * side
        sheet[top : top + inner, left : left + inner] = tile
    return sheet
