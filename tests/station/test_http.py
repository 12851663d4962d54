import base64
import hashlib
import ssl
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import parse_http_list, parse_keqv_list

import numpy as np
import pytest

from hazewatch.cameras import CameraError, http, take_frame
from hazewatch.config import Camera
from hazewatch.errors import CorruptImageError
from hazewatch.images import decode
from scenes import FOG
from station.rig import PASSWORD, free_port, picture

PHOTO, OLD_PHOTO = picture(), picture(FOG)
BASIC = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()


@pytest.fixture
def serve():
    """Start a server that calls `answer(request)`; return its URL and the logins that it is sent."""
    servers = []

    def start(answer, tls=None):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                logins.append(self.headers["Authorization"])
                with suppress(OSError):
                    answer(self)

            def reply(self, status, headers=(), body=b""):
                self.send_response(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        logins, server = [], ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        servers.append(server)
        return f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}/shot?n=1", logins

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def gives_photo(url, seconds=30, **keys):
    camera = Camera("a", "http", url, **{"username": "me", "password": PASSWORD, **keys})
    return np.array_equal(take_frame(camera, 256, time.monotonic() + seconds, print), decode(PHOTO))


def snapshot(request):
    request.reply(200, [("Content-Length", len(PHOTO))], PHOTO)


def basic(request):
    if request.headers["Authorization"] == BASIC:
        return snapshot(request)
    return request.reply(401, [("WWW-Authenticate", 'Basic realm="cam"')])


def digest(algorithm, challenges):
    def hashed(*parts):
        return hashlib.new(algorithm, ":".join(parts).encode()).hexdigest()

    def answer(request):
        scheme, _, fields = (request.headers["Authorization"] or "").partition(" ")
        if scheme == "Digest":
            given = parse_keqv_list(parse_http_list(fields))
            extra = [given[key] for key in ("nc", "cnonce", "qop") if key in given]
            if given["response"] == hashed(
                hashed("me", "cam", PASSWORD), "n", *extra, hashed("GET", request.path)
            ):
                return snapshot(request)
        return request.reply(401, [("WWW-Authenticate", challenge) for challenge in challenges])

    return answer


MD5 = 'Digest realm="cam", nonce="n", qop="auth"'
LOGINS = {
    "basic": basic,
    "digest": digest("md5", [MD5]),
    "old digest": digest("md5", ['Digest realm="cam", nonce="n"']),
    "sha-256": digest("sha256", [MD5 + ", algorithm=SHA-256"]),
    "both": digest("md5", ['Basic realm="other"', MD5 + ", algorithm=SHA-512-256", MD5]),
    "both on a line": digest("md5", [f'Basic realm="other", {MD5}']),
}


@pytest.mark.parametrize("kind", LOGINS)
def test_either_login_is_answered_and_a_wrong_one_is_tried_once(serve, kind):
    url, logins = serve(LOGINS[kind])
    assert gives_photo(url)
    with pytest.raises(CameraError, match="refused the login"):
        gives_photo(url, password="wrong")
    assert [bool(login) for login in logins] == [False, True, False, True]


def test_a_login_follows_a_redirect_on_the_camera_only(serve):
    def redirect(to):
        def answer(request):
            if request.path == "/moved" or request.headers["Authorization"] != BASIC:
                return basic(request)
            return request.reply(302, [("Location", to)])

        return serve(answer)[0]

    assert gives_photo(redirect("/moved"))
    open_host, sent = serve(snapshot)
    assert gives_photo(redirect(open_host))
    curious_host, also_sent = serve(basic)
    with pytest.raises(CameraError, match="another host"):
        gives_photo(redirect(curious_host))
    assert sent == also_sent == [None]
    with pytest.raises(CameraError, match="without end"):
        gives_photo(redirect("/again"))


def test_certificates_are_checked(serve, certificate):
    url, logins = serve(basic, tls=certificate)
    with pytest.raises(CameraError, match="not trusted"):
        gives_photo(url)
    assert not logins
    assert gives_photo(url, ca_file=certificate[0])
    assert gives_photo(url, check_certificate=False)


def test_https_does_not_step_down_to_http(serve, certificate):
    plain, logins = serve(snapshot)
    url, _ = serve(lambda request: request.reply(302, [("Location", plain)]), tls=certificate)
    with pytest.raises(CameraError, match="not HTTPS"):
        gives_photo(url, ca_file=certificate[0])
    assert not logins


@pytest.mark.parametrize("boundary", ["frame", "--frame", '"frame"'])
@pytest.mark.parametrize("with_length", [True, False])
def test_mjpeg_skips_the_buffered_first_frame(serve, boundary, with_length):
    def stream(request):
        request.reply(200, [("Content-Type", f"multipart/x-mixed-replace; boundary={boundary}")])
        for photo in [OLD_PHOTO] + [PHOTO] * 1000:
            length = b"Content-Length: %d\r\n" % len(photo) if with_length else b""
            request.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\n%s\r\n%s\r\n" % (length, photo))

    assert gives_photo(serve(stream)[0])


def test_a_slow_mjpeg_stream_gives_its_only_frame(serve, monkeypatch):
    def stream(request):
        part = b"--b\r\nContent-Length: %d\r\n\r\n%s" % (len(PHOTO), PHOTO)
        request.reply(200, [("Content-Type", "multipart/x-mixed-replace; boundary=b")], part)
        request.rfile.read()

    monkeypatch.setattr(http, "NEXT_FRAME_SECONDS", 0.1)
    assert gives_photo(serve(stream)[0])


@pytest.mark.parametrize(
    "header", [("Content-Length", 10**10), ("Content-Type", "image/jpeg"), ("Content-Type", "multipart/x")]
)
def test_an_endless_answer_is_refused(serve, header):
    def flood(request):
        request.reply(200, [header], b"Content-Type: image/jpeg\r\n\r\n")
        while True:
            request.wfile.write(bytes(2**20))

    with pytest.raises(CameraError, match="larger than"):
        gives_photo(serve(flood)[0])


def test_brief_faults_are_retried(serve):
    def cut(request):
        request.reply(200, [("Content-Length", len(PHOTO))], PHOTO[:-999])

    answers = iter([cut, lambda request: request.reply(503), lambda request: None, snapshot])
    assert gives_photo(serve(lambda request: next(answers)(request))[0])


def test_a_web_page_is_no_frame(serve):
    with pytest.raises(CorruptImageError):
        gives_photo(serve(lambda request: request.reply(200, body=b"<html>"))[0], seconds=1)


def test_capture_names_each_fault_and_no_password(station, serve):
    def drip(request):
        request.reply(200)
        while True:
            request.wfile.write(b"x")
            time.sleep(0.1)

    urls = {
        "good": serve(basic)[0],
        "drip": serve(drip)[0],
        "off": f"http://127.0.0.1:{free_port()}/shot?n=1",
        "echo": serve(lambda request: request.wfile.write(f"{request.path} {PASSWORD}\r\n".encode()))[0],
    }
    login = {"username": "me", "password": PASSWORD}
    station.configure(
        *(
            {
                "name": name,
                "source": f"{url}&pwd=secret",
                "timeout_seconds": 60 if name == "good" else 3,
                **login,
            }
            for name, url in urls.items()
        )
    )
    station.capture()
    assert {row["camera"]: row["status"] for row in station.rows()} == dict.fromkeys(urls, "camera_error") | {
        "good": "ok"
    }
    said = str(station.rows()) + station.done.stderr
    assert "timed out after 3 s" in said
    assert "secret" not in said
    assert PASSWORD not in said
