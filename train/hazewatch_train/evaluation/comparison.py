"""Several models on the same photos, as text and as files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hazewatch.atomic import replace_file
from hazewatch.csv_text import csv_line
from hazewatch.errors import HazewatchError
from hazewatch_train.dataset.names import SPLITS
from hazewatch_train.evaluation.figures import CONFIDENCE_BINS, figures_of
from hazewatch_train.evaluation.labelled import Labelled
from hazewatch_train.evaluation.scoring import Scorer, score_photos
from hazewatch_train.messages import say
from hazewatch_train.runs import write_json
from hazewatch_train.scores import balanced_accuracy, clearly_worse
from hazewatch_train.tables import table

WIDEST_MATRIX = 12  # classes; a larger confusion matrix is only drawn and stored


class Comparison:
    def __init__(self, scorers: Sequence[Scorer], photos: Sequence[Labelled]) -> None:
        self.labels = scorers[0].labels
        self.scored = {}
        self.skipped: dict[str, str] = {}
        for scorer in scorers:
            say(f"Scoring {scorer.name} on {len(photos)} photos")
            scored = self.scored[scorer.name] = score_photos(scorer, [photo.path for photo in photos])
            if scored.unreadable and scorer is not scorers[0]:
                raise HazewatchError(
                    f"{next(iter(scored.unreadable))} changed while it was in use; try again"
                )
            for path, cause in scored.unreadable.items():
                say(f"Skipped {path}: {cause}")
            self.skipped |= {p.name: scored.unreadable[p.path] for p in photos if p.path in scored.unreadable}
            photos = [photo for photo in photos if photo.path not in scored.unreadable]
        if not photos:
            raise HazewatchError("none of the photos can be read; give a folder of JPEG or PNG files")
        self.photos = photos
        self.truth = np.array([photo.number for photo in photos], np.intp)
        self.figures = {name: figures_of(self.truth, s, self.labels) for name, s in self.scored.items()}
        splits = np.array([photo.split or "" for photo in photos])
        self.splits = {split: splits == split for split in SPLITS if split in splits}
        for name, scored in self.scored.items():
            self.figures[name]["splits"] = {
                split: balanced_accuracy(self.truth[inside], scored.predicted[inside])
                for split, inside in self.splits.items()
            }

    def text(self) -> str:
        details = [self._details(name, figures) for name, figures in self.figures.items()]
        return "\n\n".join([*details, self._side_by_side()])

    def write(self, folder: Path) -> None:
        write_json(
            folder / "figures.json", {"labels": self.labels, "models": self.figures, "skipped": self.skipped}
        )
        lines = [csv_line(("model", "file", "split", "truth", "label", "confidence"))]
        for name, scored in self.scored.items():
            for photo, number, sure in zip(self.photos, scored.predicted, scored.confidence, strict=True):
                verdict = self.labels[number], round(float(sure), 3)
                lines.append(csv_line((name, photo.name, photo.split, self.labels[photo.number], *verdict)))
        replace_file(folder / "verdicts.csv", b"".join(lines))

    def _side_by_side(self) -> str:
        models = self.figures.values()
        rows = [
            [f"{len(self.photos)} photos", *self.figures],
            ["balanced accuracy", *(_share(m["balanced_accuracy"]) for m in models)],
            ["  95% interval", *(_span(m["interval"]) for m in models)],
            *(
                [f"  on the {inside.sum()} of {split}", *(_share(m["splits"][split]) for m in models)]
                for split, inside in self.splits.items()
                if not inside.all()
            ),
            *(
                [key.replace("_", " "), *(_share(m[key]) for m in models)]
                for key in ("accuracy", "calibration_error", "log_loss")
            ),
        ]
        if len(models) > 1:
            best = max(self.figures, key=lambda name: self.figures[name]["balanced_accuracy"])
            rows.append(["photo by photo", *(self._against(name, best) for name in self.figures)])
        return table(rows)

    def _against(self, name: str, best: str) -> str:
        worse = clearly_worse(self.truth, self.scored[name].predicted, self.scored[best].predicted)
        return "best" if name == best else "clearly worse" if worse else "no clear gap"

    def _details(self, name: str, figures: dict[str, Any]) -> str:
        shown = self.labels if len(self.labels) <= WIDEST_MATRIX else ()
        classes: list[list[object]] = [
            [name, "photos", "recall", "95% interval", "precision", "F1", *(f"as {label}" for label in shown)]
        ]
        for (label, c), calls in zip(figures["classes"].items(), figures["confusion"], strict=True):
            shares = _share(c["recall"]), _span(c["recall_interval"]), _share(c["precision"]), _share(c["f1"])
            classes.append([f"  {label}", c["images"], *shares, *calls[: len(shown)]])
        bins = figures["calibration"]
        calibration = [
            ["  confidence", *(f"{b['from']:.1f}-{b['from'] + 1 / CONFIDENCE_BINS:.1f}" for b in bins)],
            ["  photos", *(b["images"] for b in bins)],
            ["  right", *(f"{b['accuracy']:.2f}" for b in bins)],
        ]
        return f"{table(classes)}\n\n{table(calibration)}"


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _span(interval: tuple[float, float] | None) -> str:
    return "-".join(map(_share, interval or [None]))
