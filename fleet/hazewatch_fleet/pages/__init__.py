"""Self-contained HTML pages. Users' text goes through the template's escaping, and never into a script."""

import base64
import gzip
import hashlib
import json
from importlib.resources import files
from pathlib import Path

import jinja2
import numpy as np
from numpy.typing import NDArray

from hazewatch import __version__
from hazewatch.atomic import replace_file
from hazewatch.errors import HazewatchError
from hazewatch_fleet.pages import wording

FLEET = files("hazewatch_fleet")


def check_target(out: Path, *suffixes: str) -> None:
    """Refuse early a name that could be a log's or an instrument's, which a slip would overwrite."""
    if out.suffix.lower() not in suffixes or out.is_dir():
        raise HazewatchError(f"cannot write to {out}; give a file name that ends in {suffixes[0]}")


def write_page(out: Path, package: str, **values: object) -> None:
    """Render PACKAGE/page.html, with PACKAGE/charts.js and the plotting library inside it."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hazewatch_fleet", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # a template is used once, so optimizing it costs more than it saves
    )
    environment.filters.update(wording.FILTERS, packed=packed)
    library = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    script = "".join((FLEET / part).read_text("utf-8") for part in ("pages/plots.js", f"{package}/charts.js"))
    page = environment.get_template(f"{package}/page.html").render(
        script=script,
        library=_compressed(library),
        script_hashes=[_hash(library), _hash(script.encode())],
        version=__version__,
        **values,
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    replace_file(out, page.encode(errors="replace"))


def packed(figures: object) -> str:
    """A chart's numbers, as `unpack` in plots.js reads them."""
    return _compressed(json.dumps(figures, separators=(",", ":"), default=_plain, allow_nan=False).encode())


def _plain(array: NDArray[np.generic]) -> object:
    return (np.where(np.isnan(array), np.array(None), array) if array.dtype.kind == "f" else array).tolist()


def _compressed(content: bytes) -> str:
    return base64.b64encode(gzip.compress(content, compresslevel=4, mtime=0)).decode()


def _hash(content: bytes) -> str:
    return base64.b64encode(hashlib.sha256(content).digest()).decode()
