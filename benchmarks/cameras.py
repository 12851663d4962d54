"""Score a station on labelled camera archives, beside the network alone and a dark-channel baseline.

    python benchmarks/cameras.py CAMERA... [--model FILE] [--variations]

Each folder holds frames/, labels.csv (file, time, label, and visibility_m if known) and place.json.
A labelled frame that gets no verdict counts as wrong.
"""

import argparse
import csv
import json
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.stats import spearmanr

from hazewatch.images import Pixels, read_image, resize
from hazewatch.judge import CameraJudge
from hazewatch.model import Model
from hazewatch.sun import Place
from hazewatch.verdict import Verdict
from hazewatch.view import View

FIRST_DATES = 7
DARK_CHANNEL_PATCH = np.ones((15, 15), np.uint8)


class Frame(NamedTuple):
    moment: datetime
    pixels: Pixels
    label: str
    visibility: float | None


def read_camera(folder: Path) -> tuple[list[Frame], Place | None]:
    place = json.loads((folder / "place.json").read_text())
    with (folder / "labels.csv").open(newline="") as file:
        frames = [
            Frame(
                datetime.fromisoformat(row["time"]),
                read_image(folder / "frames" / row["file"]),
                row["label"],
                float(row["visibility_m"]) if row.get("visibility_m") else None,
            )
            for row in csv.DictReader(file)
        ]
    return frames, Place(place["latitude"], place["longitude"]) if "latitude" in place else None


def station(frames: list[Frame], place: Place | None, model: Model) -> list[Verdict]:
    judge = CameraJudge(model, View(), place, None)
    return [judge.judge(frame.pixels, frame.moment, clock_is_good=True) for frame in frames]


def dark_channel(pixels: Pixels) -> float:
    """The mean haze density by the prior of He, Sun and Tang (2009)."""
    dark = cv2.erode(pixels.min(2), DARK_CHANNEL_PATCH)
    airlight = pixels[dark >= np.quantile(dark, 0.999)].mean(0) + 1
    return float(cv2.erode((pixels / airlight).min(2), DARK_CHANNEL_PATCH).mean())


def best_threshold(densities: dict[str, list[float]], cameras: dict[str, list[Frame]]) -> float:
    """The baseline gets the one threshold that suits these very cameras best."""

    def mean_share_right(threshold: float) -> float:
        shares = []
        for label in ("hazy", "clean"):
            right = [
                [
                    (d >= threshold) == (label == "hazy")
                    for d, f in zip(densities[name], frames, strict=True)
                    if f.label == label
                ]
                for name, frames in cameras.items()
            ]
            shares.append(np.mean([np.mean(each) for each in right if each] or [0]))
        return float(np.mean(shares))

    return max(np.arange(0.05, 0.95, 0.01), key=mean_share_right)


def figures(frames: list[Frame], verdicts: list[Verdict], first_week: bool = False) -> list[str]:
    first_dates = sorted({frame.moment.date() for frame in frames})[:FIRST_DATES]
    pairs = [
        (f, v)
        for f, v in zip(frames, verdicts, strict=True)
        if (f.moment.date() in first_dates) == first_week
    ]
    right = {
        label: [
            (verdict.label or verdict.status) == label for frame, verdict in pairs if frame.label == label
        ]
        for label in ("hazy", "clean", "dark")
    }
    cells = [f"{sum(each)}/{len(each)}" if each else "" for each in right.values()]
    has_both = right["hazy"] and right["clean"]
    cells.append(f"{(np.mean(right['hazy']) + np.mean(right['clean'])) / 2:.3f}" if has_both else "")
    ranked = [(v.haze_index, -f.visibility) for f, v in pairs if f.visibility and v.haze_index is not None]
    return [*cells, f"{spearmanr(*zip(*ranked, strict=True))[0]:.3f}" if len(ranked) > 2 else ""]


def variations(frames: list[Frame]) -> dict[str, list[Frame]]:
    hourly = frames[:1]
    for frame in frames:
        if frame.moment - hourly[-1].moment >= timedelta(hours=1):
            hourly.append(frame)
    # Whole days change places, so that the sun still fits the hour.
    dates = sorted({frame.moment.date() for frame in frames})
    moves = {date: other - date for date, other in zip(dates, reversed(dates), strict=True)}
    backwards = [frame._replace(moment=frame.moment + moves[frame.moment.date()]) for frame in frames]
    return {
        "hourly, 256x192": [f._replace(pixels=resize(f.pixels, 256, 192)) for f in hourly],
        "top 55%, 256x192": [
            f._replace(pixels=resize(f.pixels[: len(f.pixels) * 55 // 100], 256, 192)) for f in frames
        ],
        "begun a third in": frames[len(frames) // 3 :],
        "days in reverse, no position": sorted(backwards, key=lambda frame: frame.moment),
    }


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="CAMERA")
    parser.add_argument("--model", type=Path, metavar="FILE")
    parser.add_argument("--variations", action="store_true", help="also score altered copies of each camera")
    options = parser.parse_args()
    model = Model(options.model)
    read = {folder.name: read_camera(folder) for folder in options.folders}
    cameras = {name: frames for name, (frames, _) in read.items()}
    densities = {name: [dark_channel(frame.pixels) for frame in frames] for name, frames in cameras.items()}
    threshold = best_threshold(densities, cameras)

    print(f"model {model.id}; dark-channel threshold {threshold:.2f}\n")
    print_row("Camera", "Method", "Hazy", "Clean", "Dark", "Balanced", "Spearman")
    print_row(*["---"] * 7)
    for name, (frames, place) in read.items():
        verdicts = station(frames, place, model)
        network = [model.judge(frame.pixels) for frame in frames]
        prior = [Verdict("ok", "hazy" if d >= threshold else "clean", haze_index=d) for d in densities[name]]
        for week in (False, True):
            for method, said in (("station", verdicts), ("network alone", network), ("dark channel", prior)):
                print_row(name, method + ", first week" * week, *figures(frames, said, week))
        provisional = next((at for at, verdict in enumerate(verdicts) if verdict.basis == "site"), -1)
        hours = (frames[provisional].moment - frames[0].moment) / timedelta(hours=1)
        print_row(name, f"first reference at frame {provisional + 1}, after {hours:.0f} h", *[""] * 5)
        for method, varied in variations(frames).items() if options.variations else ():
            varied_place = None if "no position" in method else place
            print_row(name, f"station: {method}", *figures(varied, station(varied, varied_place, model)))


if __name__ == "__main__":
    main()
