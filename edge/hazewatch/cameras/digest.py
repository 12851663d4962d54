"""HTTP Digest logins, by urllib's own arithmetic."""

import hashlib
from collections.abc import Callable
from urllib import request

from hazewatch.cameras import CameraError
from hazewatch.config import Camera


class _Digest(request.HTTPDigestAuthHandler):
    """Adds SHA-256, which newer cameras ask for and urllib has only from Python 3.14."""

    def get_algorithm_impls(self, algorithm: str) -> tuple[Callable[[str], str], Callable[[str, str], str]]:
        if algorithm.upper() != "SHA-256":
            return super().get_algorithm_impls(algorithm.upper())

        def digest(text: str) -> str:
            return hashlib.sha256(text.encode()).hexdigest()

        return digest, lambda secret, text: digest(f"{secret}:{text}")


def digest_answer(camera: Camera, challenges: list[str], target: str) -> str:
    """The Authorization header for the first challenge that can be met."""
    wanted = request.Request(f"http://camera{target}")
    passwords = request.HTTPPasswordMgrWithDefaultRealm()
    passwords.add_password(None, "camera", camera.username, camera.password)
    for challenge in challenges:
        fields = challenge[challenge.lower().index("digest ") + len("digest ") :]
        try:
            # Reversed, so that a Basic challenge later on the same line does not replace the realm.
            values = request.parse_keqv_list([f for f in request.parse_http_list(fields) if "=" in f][::-1])
            if "qop" in values:
                values["qop"] = values["qop"].replace(" ", "")
            if answer := _Digest(passwords).get_authorization(wanted, values):
                return f"Digest {answer}"
        except (ValueError, IndexError, OSError):
            continue
    raise CameraError("the camera wants a kind of Digest login other than MD5 or SHA-256", retry_seconds=0)
