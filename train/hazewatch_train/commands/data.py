"""Count a data set and find its faults. Exits with 1 for unreadable files, leaks or conflicting labels."""

import argparse
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from hazewatch.csv_text import csv_line
from hazewatch.errors import HazewatchError
from hazewatch.model_file import HAZE_LABELS
from hazewatch_train.dataset.names import SPLITS
from hazewatch_train.tables import printable, table

if TYPE_CHECKING:
    from hazewatch_train.dataset.audit import Audit

SHOWN_FINDINGS, SHOWN_NAMES = 10, 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        metavar="FOLDER|fetch",
        help="a folder for each class; `fetch` first gets O-HAZE patches from Kaggle",
    )
    parser.add_argument("--csv", type=Path, metavar="FILE", help="write every finding here")
    parser.add_argument(
        "--out", type=Path, metavar="FOLDER", help="where to fetch to (default: kagglehub's cache)"
    )


def run(options: argparse.Namespace) -> int:
    fetching = options.folder == "fetch"
    if options.out and not fetching:
        raise HazewatchError("--out is for `hazewatch data fetch`; to save the findings, use --csv FILE")
    from hazewatch_train.dataset.audit import FAULTS, audit
    from hazewatch_train.dataset.kaggle import fetch

    folder = fetch(options.out) if fetching else Path(options.folder)
    if fetching:
        print(f"Fetched to {folder}\nTrain on it with: hazewatch train --data {shlex.quote(str(folder))}\n")
    result = audit(folder)
    print(_counts(result))
    for kind, findings in result.findings.items():
        print(f"\n{kind.capitalize()}: {len(findings) or 'none'}")
        for names, detail in findings[:SHOWN_FINDINGS]:
            more = f" and {len(names) - SHOWN_NAMES} more" if len(names) > SHOWN_NAMES else ""
            print(printable(f"  {', '.join(names[:SHOWN_NAMES])}{more}{detail and ': '}{detail}"))
        if len(findings) > SHOWN_FINDINGS:
            print(f"  ... and {len(findings) - SHOWN_FINDINGS} more; --csv FILE lists all")
    if options.csv:
        rows = [
            (kind, number, name, detail)
            for kind, findings in result.findings.items()
            for number, (names, detail) in enumerate(findings, 1)
            for name in names
        ]
        options.csv.parent.mkdir(parents=True, exist_ok=True)
        options.csv.write_bytes(b"".join(map(csv_line, [("finding", "group", "file", "detail"), *rows])))
    return int(not fetching and any(result.findings.get(kind) for kind in FAULTS))


def _counts(result: "Audit") -> str:
    layout, counts = result.layout, result.counts
    given = {photo.split for photo in layout.photos}
    splits = [split for split in (*SPLITS, None) if split in given]
    rows: list[list[object]] = [["label", "folders", *(split or "unsplit" for split in splits), "total"]]
    for label in layout.labels:
        folders = ", ".join(name for name, mapped in layout.mapping.items() if mapped == label)
        numbers = [counts[label, split] for split in splits]
        rows.append([label, folders, *numbers, sum(numbers)])
    rows.append(
        ["total", "", *(sum(counts[c, split] for c in layout.labels) for split in splits), counts.total()]
    )
    kind = "a haze model" if layout.labels == HAZE_LABELS else "a plain classifier"
    ending = f"These classes make {kind}." if len(layout.labels) > 1 else "Training needs a second class."
    return f"{table(rows, left=2)}\n{ending}"
