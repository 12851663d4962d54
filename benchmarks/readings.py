"""One reading, as cron starts it."""

import http.server
import itertools
import random
import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from hazewatch.config import load_config
from hazewatch.images import read_image
from hazewatch.judge import CameraJudge
from hazewatch.log import recent_readings
from hazewatch.model import Model
from inputs import FULL_HD, TWELVE_MEGAPIXELS, Inputs
from timing import HAZEWATCH, Cost, compare, cost_of, in_turns, show

ROUNDS = 21
LEARNED_HOURS = 40 * 24


class Station:
    """A station whose camera has a full reference of its own."""

    def __init__(
        self, folder: Path, frames: list[Path], source: str = "latest.jpg", night: bool = False
    ) -> None:
        now = datetime.now(UTC)
        longitude = ((0 if night else 180) - 15 * now.hour + 180) % 360 - 180
        self.file, self.frames = folder / "station.toml", itertools.cycle(frames)
        self.latest, self.night = folder / "latest.jpg", night
        self.file.write_text(
            f'name = "bench"\nlatitude = 0\nlongitude = {longitude}\n[[camera]]\nsource = "{source}"\n'
        )
        self.config = load_config(self.file)
        judge = CameraJudge(Model(), self.config.cameras[0].view, None, self.config.state_folder("main"))
        side = min(FULL_HD) if source.startswith("rtsp") else judge.decode_side  # video is decoded whole
        pictures = itertools.cycle([read_image(frame, side) for frame in frames])
        for hours in range(LEARNED_HOURS, 0, -3):
            judge.judge(next(pictures), now - timedelta(hours=hours), clock_is_good=True)
        judge.save()

    def add(self, settings: str) -> None:
        self.file.write_text(self.file.read_text() + settings)

    def capture(self) -> Cost:
        shutil.copy(next(self.frames), self.latest)
        cost = cost_of(HAZEWATCH, "capture", "--config", self.file)
        row = next(recent_readings(self.config.data_dir))
        if not self.night and (row.status, row.basis) != ("ok", "site"):
            raise SystemExit(f"that was not a whole reading: {row}")
        return cost


def capture(inputs: Inputs) -> None:
    for name, size in {"1080p": FULL_HD, "12 megapixels": TWELVE_MEGAPIXELS}.items():
        station = Station(inputs.folder("station"), inputs.frames(size))
        costs = in_turns(station.capture, lambda at=station: inputs.plain_script(at.latest), rounds=ROUNDS)
        compare(f"`capture`, {name}", *costs)


def many_cameras(inputs: Inputs) -> None:
    for count in (5, 50):
        station = Station(inputs.folder("station"), inputs.frames())
        state = station.config.state_folder
        station.add('name = "main"\n')
        for number in range(1, count):
            station.add(f'[[camera]]\nname = "{number}"\nsource = "latest.jpg"\n')
            shutil.copytree(state("main"), state(str(number)))
        show(f"`capture`, {count} cameras of 1080p", *in_turns(station.capture, rounds=7))


def mqtt(inputs: Inputs) -> None:
    work = "`capture`, 1080p, published to MQTT"
    if not shutil.which("mosquitto"):
        show(work, "needs mosquitto")
        return
    station, port = Station(inputs.folder("station"), inputs.frames()), _free_port()
    station.add(f'[mqtt]\nhost = "127.0.0.1"\nport = {port}\n')
    with _running(["mosquitto", "-p", str(port)], station.file.parent):
        show(work, *in_turns(station.capture, rounds=ROUNDS))


def night(inputs: Inputs) -> None:
    by_day = Station(inputs.folder("day"), inputs.frames())
    by_night = Station(inputs.folder("night"), inputs.frames(), night=True)
    # A night that has been dark before: the hourly look sees a black frame.
    by_night.frames = itertools.repeat(inputs.black_frame)
    compare(
        "`capture` at night, beside one by day", *in_turns(by_night.capture, by_day.capture, rounds=ROUNDS)
    )


def http_camera(inputs: Inputs) -> None:
    folder = inputs.folder("http")

    class Snapshots(http.server.SimpleHTTPRequestHandler):
        def translate_path(self, path: str) -> str:
            return str(folder / "latest.jpg")

        def log_message(self, *_: object) -> None:
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Snapshots) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/latest.jpg"
        station = Station(folder, inputs.frames(), url)
        costs = in_turns(station.capture, lambda: inputs.plain_script(url), rounds=ROUNDS)
        compare("`capture`, 1080p over HTTP", *costs)
        server.shutdown()


def rtsp_camera(inputs: Inputs) -> None:
    work = "`capture`, 1080p H.264 over RTSP, 25 frames a second and a key frame in 2 s"
    if not (shutil.which("mediamtx") and shutil.which("ffmpeg")):
        show(work, "needs mediamtx and ffmpeg")
        return
    folder = inputs.folder("rtsp")
    address = f"127.0.0.1:{_free_port()}"
    others = "".join(f"{protocol}: false\n" for protocol in ("rtmp", "hls", "webrtc", "srt"))
    (folder / "mediamtx.yml").write_text(
        f"rtspAddress: {address}\nrtspTransports: [tcp]\n{others}paths:\n  all_others:\n"
    )
    pictures = str(inputs.frames()[0]).replace("-0.jpg", "-%d.jpg")
    encode = "-vf fps=25 -g 50 -sc_threshold 0 -bf 0 -b:v 4M -preset veryfast -pix_fmt yuv420p"
    cost_of("ffmpeg", "-framerate", "2", "-i", pictures, *encode.split(), folder / "view.mp4")
    feed = ["ffmpeg", "-re", "-stream_loop", "-1", "-i", "view.mp4", "-c", "copy", "-rtsp_transport", "tcp"]
    url = f"rtsp://{address}/view"
    station = Station(folder, inputs.frames(), url)
    with _running(["mediamtx"], folder), _running([*feed, "-f", "rtsp", url], folder):
        runs = (station.capture, lambda: inputs.plain_script(url))
        compare(work, *in_turns(*(partial(_at_any_moment, run) for run in runs), rounds=11))


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def _running(command: list[str], folder: Path) -> Iterator[None]:
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(command, cwd=folder, **quiet) as server:
        try:
            time.sleep(1)
            yield
        finally:
            server.kill()


def _at_any_moment(run: Callable[[], Cost]) -> Cost:
    """A run that follows another at once would always start just after a key frame."""
    time.sleep(random.uniform(0, 2))
    return run()
