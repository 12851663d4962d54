import subprocess

import pytest

from station.rig import Station


@pytest.fixture
def station(tmp_path):
    return Station(tmp_path)


@pytest.fixture
def start():
    """Start programs that are killed when the test ends."""
    started = []

    def popen(command, **options):
        started.append(subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, **options))
        return started[-1]

    yield popen
    for process in started:
        with process:
            process.kill()


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """A self-signed certificate for 127.0.0.1, and its key."""
    folder = tmp_path_factory.mktemp("tls")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=camera -days 2"
    command += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    try:
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    except FileNotFoundError:
        pytest.skip("openssl is not installed")
    return folder / "cert.pem", folder / "key.pem"
