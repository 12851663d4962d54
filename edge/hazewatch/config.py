"""A station's settings, read from station.toml. docs/configuration.md describes each key."""

import re
import tomllib
from pathlib import Path
from typing import Any, Literal, NamedTuple

from hazewatch.errors import HazewatchError
from hazewatch.sun import Place
from hazewatch.toml_table import Table
from hazewatch.view import WHOLE_PICTURE, View

MAX_CONFIG_BYTES = 256 * 2**10
MAX_CAMERAS = 64
MINUTES_A_YEAR = 366 * 24 * 60
Kind = Literal["file", "usb", "picamera", "rtsp", "http"]
URL_KINDS: dict[str, Kind] = {"rtsp": "rtsp", "rtsps": "rtsp", "http": "http", "https": "http"}
SOURCES = '"picamera", a number, "/dev/...", an rtsp://, http:// or https:// address, or a file'


class Camera(NamedTuple):
    name: str
    kind: Kind
    source: str  # an absolute path, a camera's number, or a URL with its login taken out
    username: str = ""
    password: str = ""
    timeout_seconds: float = 20
    view: View = View()
    max_age_seconds: float = 3600  # a file older than this is frozen; 0 for no limit
    ca_file: Path | None = None
    check_certificate: bool = True
    options: tuple[str, ...] = ()  # for rpicam-still

    def __repr__(self) -> str:
        return f"Camera({self.name!r}, {self.kind!r})"  # even a URL's path may hold a password


class Frames(NamedTuple):
    save: bool = True
    sample_minutes: float = 60
    max_megabytes: float = 500
    min_free_megabytes: float = 200


class Mqtt(NamedTuple):
    host: str
    port: int
    username: str
    password: str
    tls: bool
    ca_file: Path | None
    topic: str
    discovery_prefix: str
    alert_after: int
    expire_minutes: int

    def __repr__(self) -> str:
        return f"Mqtt({self.host!r}, {self.port})"


class Deploy(NamedTuple):
    """How the host reaches the station. The station itself uses only the schedule."""

    ssh: str = ""
    every_minutes: int = 5
    folder: str = ""  # empty for the default, as is `python`
    python: str = ""


class Config(NamedTuple):
    name: str
    data_dir: Path
    cameras: tuple[Camera, ...]
    place: Place | None = None
    timezone: str | None = None
    model: Path | None = None  # None for the shipped one
    frames: Frames = Frames()
    mqtt: Mqtt | None = None
    deploy: Deploy | None = None

    def state_folder(self, camera: str) -> Path:
        return self.data_dir / "state" / camera


STATION_ONLY_KEYS = ("latitude", "longitude", "timezone", "data_dir", "model")
STATION_KEYS = ("name", *STATION_ONLY_KEYS, "camera", "frames", "mqtt", "deploy")
CAMERA_KEYS = (*(key for key in Camera._fields if key not in ("kind", "view")), *View._fields)


def load_config(path: Path) -> Config:
    """Read and check a file. The files that it names need not exist on this machine."""
    values = read_toml(path)
    try:
        return parse_config(values, path.absolute().parent)
    except HazewatchError as error:
        raise HazewatchError(f"{path}: {error}") from error


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_CONFIG_BYTES + 1)
        if len(content) > MAX_CONFIG_BYTES:
            raise HazewatchError(f"{path} is over {MAX_CONFIG_BYTES // 2**10} KiB; is it a station's config?")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise HazewatchError(
            f"cannot read {path}: {error.strerror}; check the path, or write one with `hazewatch init`"
        ) from error
    except UnicodeDecodeError as error:
        raise HazewatchError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise HazewatchError(
            f'{path} is not valid TOML: {error}; write text as key = "value", and numbers as key = 1.5'
        ) from error


def parse_config(values: dict[str, Any], folder: Path) -> Config:
    """Check the keys of a config whose relative paths start at `folder`."""
    station = Table(values, STATION_KEYS, "", folder)
    deploy = _deploy(values["deploy"], folder) if "deploy" in values else None
    return Config(
        name=station.name("name"),
        data_dir=station.path("data_dir") or folder / "data",
        cameras=_cameras(values.get("camera"), folder),
        place=_place(station),
        timezone=station.text("timezone") if "timezone" in values else None,
        model=station.path("model"),
        frames=_frames(values.get("frames", {}), folder),
        mqtt=_mqtt(values["mqtt"], folder, deploy or Deploy()) if "mqtt" in values else None,
        deploy=deploy,
    )


def _place(station: Table) -> Place | None:
    if not station.values.keys() & Place._fields:
        return None
    return Place(station.number("latitude", None, -90, 90), station.number("longitude", None, -180, 180))


def _cameras(tables: object, folder: Path) -> tuple[Camera, ...]:
    tables = [tables] if isinstance(tables, dict) else tables
    if not isinstance(tables, list) or not 0 < len(tables) <= MAX_CAMERAS:
        raise HazewatchError(f"a station needs 1 to {MAX_CAMERAS} [[camera]] tables, each with a `source`")
    cameras: dict[str, Camera] = {}
    for number, values in enumerate(tables, 1):
        if isinstance(values, dict) and (stray := values.keys() & set(STATION_ONLY_KEYS)):
            raise HazewatchError(f"`{min(stray)}` belongs to the station; move it above the first [[camera]]")
        table = Table(values, CAMERA_KEYS, f"camera {number}: ", folder)
        camera = _camera(table, table.name("name", "main" if len(tables) == 1 else None))
        if cameras.setdefault(camera.name.casefold(), camera) is not camera:
            table.refuse("name", "different for each camera")
    return tuple(cameras.values())


def _camera(table: Table, name: str) -> Camera:
    usual = _source(table, name)
    if usual.password and "password" in table.values:
        table.refuse("password", "given once, so take the login out of `source`")
    camera = usual._replace(
        username=table.text("username", usual.username),
        password=table.text("password", usual.password),
        timeout_seconds=table.number("timeout_seconds", usual.timeout_seconds, 0.1, 600),
        view=_view(table),
        max_age_seconds=table.number("max_age_seconds", usual.max_age_seconds, 0, MINUTES_A_YEAR * 60),
        ca_file=table.path("ca_file"),
        check_certificate=table.flag("check_certificate", usual.check_certificate),
        options=table.texts("options"),
    )
    if camera.password and not camera.username:
        table.refuse("username", "given with `password`")
    return camera


def _source(table: Table, name: str) -> Camera:
    if type(table.values.get("source")) is int:
        return Camera(name, "usb", str(table.whole("source", 0, 0, 999)))
    if not isinstance(table.values.get("source"), str):
        table.refuse("source", SOURCES)
    source = table.text("source").strip()
    scheme, separator, rest = source.partition("://")
    if separator and scheme.lower() in URL_KINDS:
        return _network_camera(table, name, scheme.lower(), rest)
    # A mistyped address must not pass for a file, whose name errors do show.
    if separator or re.match(r"(?i)(rtsps?|https?)[:/]|[^/]*:.*@|\d+(\.\d+){3}([:/]|$)", source):
        table.refuse("source", SOURCES)
    word, _, number = source.lower().partition(":")
    if word == "picamera" and (number.isdecimal() or not number):
        return Camera(name, "picamera", number)
    if source.isdecimal() or (source.startswith("/dev/") and not source.startswith("/dev/shm/")):
        return Camera(name, "usb", source)
    return Camera(name, "file", str(table.locate(source)))


def _network_camera(table: Table, name: str, scheme: str, rest: str) -> Camera:
    """Split off the login by hand: URL parsers cut a raw password at its first `#` or `?`."""
    from urllib.parse import unquote

    authority, slash, path = rest.partition("/")
    login, _, host = authority.rpartition("@")
    address = re.fullmatch(r"(?:[\w.-]+|\[[\w:.%]+\])(?::(\d{1,5}))?(?:\?.*)?", host)
    # After a login, an `@` in the path may as well be the end of a password that holds a slash.
    if not address or int(address[1] or 0) > 65535 or (login and "@" in path):
        table.refuse("source", f"like {scheme}://HOST:PORT/PATH, with its login in `username` and `password`")
    username, _, password = login.partition(":")
    url = f"{scheme}://{host}{slash}{path}"
    return Camera(name, URL_KINDS[scheme], url, unquote(username), unquote(password))


def _view(table: Table) -> View:
    rotate = table.whole("rotate", 0, -270, 270)
    if rotate % 90:
        table.refuse("rotate", "0, 90, 180 or 270")
    crop: Any = table.values.get("crop", list(WHOLE_PICTURE))
    numbers = isinstance(crop, list) and len(crop) == 4 and all(type(side) in (int, float) for side in crop)
    if not numbers or not (0 <= crop[0] < crop[2] <= 1 and 0 <= crop[1] < crop[3] <= 1):
        table.refuse("crop", "[left, top, right, bottom] as shares from 0 to 1, such as [0, 0.1, 1, 0.8]")
    left, top, right, bottom = map(float, crop)
    return View(rotate % 360, (left, top, right, bottom))


def _frames(values: object, folder: Path) -> Frames:
    table, usual = Table(values, Frames._fields, "[frames]: ", folder), Frames()
    return Frames(
        table.flag("save", usual.save),
        table.number("sample_minutes", usual.sample_minutes, 0, MINUTES_A_YEAR),
        table.number("max_megabytes", usual.max_megabytes, 0.1, 10**6),
        table.number("min_free_megabytes", usual.min_free_megabytes, 0, 10**9),
    )


def _mqtt(values: object, folder: Path, deploy: Deploy) -> Mqtt:
    table = Table(values, Mqtt._fields, "[mqtt]: ", folder)
    tls = table.flag("tls", "ca_file" in table.values)
    mqtt = Mqtt(
        host=table.text("host").strip(),
        port=table.whole("port", 8883 if tls else 1883, 1, 65535),
        username=table.text("username", ""),
        password=table.text("password", ""),
        tls=tls,
        ca_file=table.path("ca_file"),
        topic=table.text("topic", "hazewatch").strip("/"),
        discovery_prefix=table.text("discovery_prefix", "homeassistant").strip("/"),
        alert_after=table.whole("alert_after", 3, 1, 1000),
        expire_minutes=table.whole("expire_minutes", max(60, 3 * deploy.every_minutes), 1, MINUTES_A_YEAR),
    )
    if {"/", "@"} & set(mqtt.host) or mqtt.host.count(":") == 1:
        table.refuse("host", "a name or address alone, with the rest in `port`, `username` and `password`")
    for key in ("topic", "discovery_prefix"):
        if {"+", "#"} & set(getattr(mqtt, key)):
            table.refuse(key, "a topic without + or #")
    if not mqtt.topic:
        table.refuse("topic", "a word or more")
    return mqtt


def _deploy(values: object, folder: Path) -> Deploy:
    table = Table(values, Deploy._fields, "[deploy]: ", folder)
    every_minutes = table.whole("every_minutes", Deploy().every_minutes, 1, 24 * 60)
    return Deploy(table.text("ssh", ""), every_minutes, table.text("folder", ""), table.text("python", ""))
