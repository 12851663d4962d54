"""Taking checked values out of a TOML table, with errors that name the key and the fix."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NoReturn

from hazewatch.csv_text import FORMULA_STARTS
from hazewatch.errors import HazewatchError

MAX_NAME_BYTES = 100  # a name becomes part of a file name, which may have 255


class Table:
    """Text is never quoted in an error, because any of it may hold a password."""

    def __init__(self, values: object, keys: Collection[str], where: str, folder: Path) -> None:
        self._where, self._folder = where, folder
        if not isinstance(values, dict):
            raise HazewatchError(f"{where}must be a table of keys")
        self.values: dict[str, Any] = values
        for key in values:
            if key not in keys:
                from difflib import get_close_matches

                near = get_close_matches(key.lower(), keys, 1) or [k for k in keys if k.startswith(key)]
                fix = f"did you mean `{near[0]}`?" if near else f"the keys here are {', '.join(keys)}"
                raise HazewatchError(f"{where}unknown key {key[:40]!r}; {fix}")

    def refuse(self, key: str, expected: str) -> NoReturn:
        value = self.values.get(key)
        problem = "is missing; it must be" if value is None else "must be"
        shown = f", not {value}" if type(value) in (int, float) and key != "password" else ""
        raise HazewatchError(f"{self._where}`{key}` {problem} {expected}{shown}")

    def text(self, key: str, default: str | None = None) -> str:
        """With no default, the key is required."""
        value = self.values.get(key, default)
        if not isinstance(value, str) or "\0" in value or (default is None and not value.strip()):
            self.refuse(key, "some text in quotes")
        return value

    def name(self, key: str, default: str | None = None) -> str:
        """Text that is safe as a folder's name and as a spreadsheet's cell."""
        name = self.text(key, default).strip()
        safe = (
            name[:1] not in ("", ".", *FORMULA_STARTS) and name.isprintable() and not {"/", "\\"} & set(name)
        )
        if not safe or len(name.encode()) > MAX_NAME_BYTES:
            self.refuse(key, "a short name with no slash, and none of . = + - @ at its start")
        return name

    def texts(self, key: str) -> tuple[str, ...]:
        value = self.values.get(key, [])
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            self.refuse(key, 'a list of texts, such as ["--ev", "0.5"]')
        return tuple(value)

    def number(self, key: str, default: float | None, low: float, high: float) -> float:
        value: Any = self.values.get(key, default)
        if type(value) not in (int, float) or not low <= value <= high:
            self.refuse(key, f"a number from {low:g} to {high:g}, without quotes")
        return float(value)

    def whole(self, key: str, default: int, low: int, high: int) -> int:
        value = self.number(key, default, low, high)
        if not value.is_integer():
            self.refuse(key, "a whole number")
        return int(value)

    def flag(self, key: str, default: bool) -> bool:
        value = self.values.get(key, default)
        if not isinstance(value, bool):
            self.refuse(key, "true or false, without quotes")
        return value

    def path(self, key: str) -> Path | None:
        return self.locate(self.text(key)) if key in self.values else None

    def locate(self, path: str) -> Path:
        """Relative paths start at the file's folder, because cron starts somewhere else."""
        return Path.home() / path[2:] if path.startswith("~/") else self._folder / path
