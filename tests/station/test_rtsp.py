"""Against a real mediamtx, fed by ffmpeg."""

import json
import shutil
import socket
import subprocess
from contextlib import ExitStack

import cv2
import pytest

from hazewatch.images import read_image
from station.rig import SCENE, free_port, listening, wait_until

PASSWORD = "p@ss#word!"  # mediamtx allows no slash or colon
ENCODERS = {
    "h264": "-c:v libx264 -x264-params keyint=20:scenecut=0:bframes=2",
    "h265": "-c:v libx265 -x265-params keyint=20:scenecut=0:open-gop=0:bframes=0:log-level=none",
    "mpeg4": "-c:v mpeg4 -g 20 -q:v 2",
}
FRAME = SCENE.frame()

pytestmark = pytest.mark.skipif(
    not (shutil.which("mediamtx") and shutil.which("ffmpeg")),
    reason="mediamtx and ffmpeg are not both on PATH",
)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """Serves each of ENCODERS over TCP only, with a key frame every two seconds."""
    folder, port = tmp_path_factory.mktemp("rtsp"), free_port()
    users = [
        {"user": "any", "permissions": [{"action": "publish"}]},
        {"user": "me", "pass": PASSWORD, "permissions": [{"action": "read"}]},
    ]
    settings = {"rtspAddress": f"127.0.0.1:{port}", "rtspTransports": ["tcp"], "authInternalUsers": users}
    settings |= {"rtspAuthMethods": ["digest"], "paths": {"all_others": {}}}
    settings |= dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False)
    (folder / "mediamtx.yml").write_text(json.dumps(settings))
    cv2.imwrite(str(folder / "scene.png"), FRAME[..., ::-1])
    with ExitStack() as stack:

        def keep(command, **options):
            process = stack.enter_context(subprocess.Popen(command.split(), cwd=folder, **options))
            stack.callback(process.kill)
            return process

        server = keep("mediamtx mediamtx.yml", stdout=stack.enter_context((folder / "log").open("w")))
        wait_until(lambda: listening(port) or server.poll() is not None)
        assert server.poll() is None, (folder / "log").read_text()
        for name, encoder in ENCODERS.items():
            ffmpeg = "ffmpeg -nostdin -v fatal"
            clip = f"-r 10 -loop 1 -i scene.png -t 2 -pix_fmt yuv420p {encoder} -preset ultrafast -crf 18"
            subprocess.run(f"{ffmpeg} {clip} {name}.mp4".split(), cwd=folder, check=True)
            publish = f"-c copy -rtsp_transport tcp -f rtsp rtsp://127.0.0.1:{port}/{name}"
            keep(f"{ffmpeg} -re -stream_loop -1 -i {name}.mp4 {publish}")
        wait_until(lambda: (folder / "log").read_text().count("is publishing") == len(ENCODERS))
        yield f"127.0.0.1:{port}"


def test_each_codec_gives_a_whole_frame_and_never_a_grey_one(station, address):
    station.configure(
        {"name": "h264", "source": f"rtsp://me:{PASSWORD}@{address}/h264"},
        {"name": "h265", "source": f"rtsp://{address}/h265", "username": "me", "password": PASSWORD},
        {"name": "mpeg4", "source": f"rtsp://me:{PASSWORD}@{address}/mpeg4"},
        frames={"sample_minutes": 0},
    )
    for _ in range(2):
        station.capture()
        assert (station.done.returncode, station.done.stdout, station.done.stderr) == (0, "", "")
    for row in station.rows():
        assert cv2.absdiff(read_image(station.data / row["frame"]), FRAME).mean() < 8, row


def test_each_fault_is_named_and_no_password_is(station, address, start):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        cases = {
            "refused the login": f"wrong{PASSWORD}@{address}/h264",
            "no stream at this path": f"{PASSWORD}@{address}/other",
            "refused the connection": f"{PASSWORD}@127.0.0.1:{free_port()}/h264",
            "time": f"{PASSWORD}@127.0.0.1:{silent.getsockname()[1]}/h264",
        }
        seconds = {"refused the login": 60}  # mediamtx pauses before it refuses
        station.configure(
            *(
                {"name": name, "source": f"rtsp://me:{rest}", "timeout_seconds": seconds.get(name, 4)}
                for name, rest in cases.items()
            )
        )
        process = start(station.command(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        silent.settimeout(60)
        with silent.accept()[0]:
            process_list = str(station.processes())
            said = process.communicate()[0]
    assert len(station.rows()) == len(cases)
    for row in station.rows():
        assert (row["status"], row["camera"] in row["detail"]) == ("camera_error", True), row
    assert "word" not in (said + process_list + str(station.rows())).replace("password", "")
    wait_until(lambda: not station.processes())
