"""A snapshot or an MJPEG stream over HTTP or HTTPS."""

import base64
import http.client
import math
import ssl
import string
from contextlib import closing
from urllib.parse import SplitResult, quote, urljoin, urlsplit

from hazewatch.cameras import LOGIN_REFUSED, MAX_PICTURE_BYTES, TOO_LARGE, CameraError, seconds_left
from hazewatch.config import Camera

MAX_REQUESTS = 8
REDIRECTS = (301, 302, 303, 307, 308)
# Worth another try, as are all server errors. A camera that is starting up often answers 404.
BRIEF_FAULTS = (404, 408, 409, 423, 429)
HEADERS = {"User-Agent": "hazewatch", "Accept": "*/*", "Cache-Control": "no-cache"}
# A stream's first frame is often one that sat in a buffer, so the next is taken if it comes this soon.
NEXT_FRAME_SECONDS = 1.5
MAX_LINE_BYTES = 2**16


def grab(camera: Camera, deadline: float) -> bytes:
    try:
        return _fetch(camera, deadline)
    except ssl.SSLCertVerificationError as error:
        cause = f"the camera's certificate is not trusted ({error.verify_message}); set `ca_file`"
        raise CameraError(cause, retry_seconds=0) from error
    except TimeoutError as error:
        raise CameraError("the camera did not answer in time") from error
    except OSError as error:
        raise CameraError(f"the camera cannot be reached: {error.strerror or 'it hung up'}") from error
    except (http.client.HTTPException, ValueError) as error:
        raise CameraError(f"the camera's answer is broken HTTP ({type(error).__name__})") from error


def _fetch(camera: Camera, deadline: float) -> bytes:
    home = url = urlsplit(camera.source)
    login: dict[str, str] = {}
    for _ in range(MAX_REQUESTS):
        with closing(_connect(camera, url, deadline)) as connection:
            target = quote((url.path or "/") + (f"?{url.query}" if url.query else ""), string.punctuation)
            connection.request("GET", target, headers=HEADERS | login)
            socket = connection.sock
            response = connection.getresponse()
            status, location = response.status, response.getheader("Location")
            if status == 200 and response.headers.get_content_maintype() == "multipart":
                picture = _read_part(response)
                socket.settimeout(min(NEXT_FRAME_SECONDS, seconds_left(deadline) / 2))
                return _next_part_or(picture, response)
            if status == 200:
                return _read(response, response.length)
            if status in REDIRECTS and location:
                url, login = urlsplit(urljoin(url.geturl(), location)), {}
            elif status == 401 and not _may_have_login(url, home):
                raise CameraError("the camera redirects to another host, which is not given its login", 0)
            elif status == 401 and camera.username and not login:
                login = {"Authorization": _answer(camera, response, target)}
            elif status in (401, 403):  # one try only: cameras lock an account after a few
                raise CameraError(f"{LOGIN_REFUSED} (HTTP {status})", retry_seconds=0)
            else:
                brief = status >= 500 or status in BRIEF_FAULTS
                raise CameraError(f"the camera answered HTTP {status}", math.inf if brief else 0)
    raise CameraError("the camera redirects without end", retry_seconds=0)


def _connect(camera: Camera, url: SplitResult, deadline: float) -> http.client.HTTPConnection:
    host, timeout = url.netloc.rpartition("@")[2], seconds_left(deadline)
    if url.scheme == "http" and camera.source.startswith("http:"):
        return http.client.HTTPConnection(host, timeout=timeout)
    if url.scheme != "https":
        raise CameraError("the camera redirects to an address that is not HTTPS", retry_seconds=0)
    try:
        context = ssl.create_default_context(cafile=camera.ca_file)
    except OSError as error:
        raise CameraError(f"{camera.ca_file} is missing, or no PEM certificate", retry_seconds=0) from error
    if not camera.check_certificate:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return http.client.HTTPSConnection(host, timeout=timeout, context=context)


def _may_have_login(url: SplitResult, home: SplitResult) -> bool:
    """The same server, or its move from port 80 to HTTPS on 443."""
    usual_ports = url.port in (None, 443) and home.port in (None, 80) and url.scheme == "https"
    return url.hostname == home.hostname and (url.port == home.port or usual_ports)


def _answer(camera: Camera, response: http.client.HTTPResponse, target: str) -> str:
    """Digest where the camera offers it, since Basic shows the password to the network."""
    challenges = response.headers.get_all("WWW-Authenticate", [])
    if digests := [challenge for challenge in challenges if "digest " in challenge.lower()]:
        from hazewatch.cameras.digest import digest_answer

        return digest_answer(camera, digests, target)
    return "Basic " + base64.b64encode(f"{camera.username}:{camera.password}".encode()).decode()


def _read(response: http.client.HTTPResponse, length: int | None) -> bytes:
    too_large = (length or 0) > MAX_PICTURE_BYTES
    content = b"" if too_large else response.read(MAX_PICTURE_BYTES + 1 if length is None else length)
    if too_large or len(content) > MAX_PICTURE_BYTES:
        raise CameraError(TOO_LARGE, retry_seconds=0)
    return content


def _read_part(response: http.client.HTTPResponse) -> bytes:
    """The next picture of a multipart stream. Cameras differ on a boundary's dashes, so they are ignored."""
    while (line := response.readline(MAX_LINE_BYTES)) and not line.lower().startswith(b"content-"):
        pass
    length = None
    while line.strip():
        name, _, value = line.partition(b":")
        if name.lower() == b"content-length" and value.strip().isdigit():
            length = int(value)
        line = response.readline(MAX_LINE_BYTES)
    if length:
        content = _read(response, length)
        return content if len(content) == length else b""
    boundary = b"--" + (response.headers.get_boundary() or "").strip("-").encode()
    body = bytearray()
    while (line := response.readline(MAX_LINE_BYTES)) and not line.rstrip(b"-\r\n").endswith(boundary):
        body += line
        if len(body) > MAX_PICTURE_BYTES:
            raise CameraError(TOO_LARGE, retry_seconds=0)
    return bytes(body + line)  # decoders ignore what follows a picture


def _next_part_or(picture: bytes, response: http.client.HTTPResponse) -> bytes:
    try:
        return _read_part(response) or picture
    except (OSError, http.client.HTTPException):
        return picture
