import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import tomli_w

from hazewatch.log import read_readings
from hazewatch.model_file import SHIPPED_MODEL, pack_model, read_model_file
from hazewatch.starter import starter_photos
from sandbox import Sandbox

USERS = [f"pi{number}" for number in range(40)]
NOON_PLACE = {"latitude": 0, "longitude": 180 - 15 * time.gmtime().tm_hour}  # the sun is up there now
RELAY = f"{sys.executable} -IS {Path(__file__).with_name('relay.py')}"


class Pi:
    """One user of the sandbox, as a station."""

    def __init__(self, box, user, folder="hazewatch"):
        self.box, self.user = box, user
        self.home = box.home(user)
        self.folder = self.home / folder
        self.current = self.folder / "current"
        self.parts = self.folder / ".hazewatch/parts"

    def run(self, *command, **options):
        return self.box.run(self.user, *command, **options)

    def crontab(self):
        return self.run("crontab", "-l", check=False).stdout

    def release(self):
        return self.current.readlink().name

    def rows(self):
        return list(read_readings(self.folder / "data"))

    def capture(self):
        """Run its cron line once, without waiting for cron."""
        (line,) = (line for line in self.crontab().splitlines() if "# hazewatch-" in line)
        self.run("sh", "-c", line.split(None, 5)[5].replace(r"\%", "%"), check=False)
        return self.rows()[-1]


class Host:
    """A user's working folder, with stations/ and an SSH config."""

    def __init__(self, folder, box, port, cache, hazewatch, libraries=()):
        self.folder, self.box, self.port, self._libraries = folder, box, port, libraries
        self._environment, self._hazewatch = {**os.environ, "XDG_CACHE_HOME": str(cache)}, hazewatch
        self.pis, self.routes = {}, {}
        (folder / "stations").mkdir()
        (folder / "known_hosts").write_text(f"sandbox {(box.folder / 'host_key.pub').read_text()}")

    def add(self, name, route="", folder="hazewatch", with_libraries=True, **settings):
        """Libraries are slow to unpack, so most stations start with links to the first one's."""
        pi = self.pis[name] = Pi(self.box, USERS.pop(), folder)
        self.routes[name] = route
        shutil.copy(starter_photos()[0], pi.home / "view.jpg")
        if with_libraries and self._libraries:
            pi.run("mkdir", "-p", Path("/home", pi.user, pi.parts.relative_to(pi.home)))
            subprocess.run(["cp", "-al", *self._libraries, pi.parts], check=True)
            subprocess.run(
                ["find", pi.parts, "-type", "d", "-exec", "chown", str(self.box.uids[pi.user]), "{}", "+"]
            )
        self.configure(name, **settings)
        return pi

    def configure(self, name, camera=None, deploy=None, **settings):
        folder = str(self.pis[name].folder.relative_to(self.pis[name].home))
        values = {
            "name": name,
            **NOON_PLACE,
            **settings,
            "deploy": {"ssh": name, "folder": folder, **(deploy or {})},
            "camera": [camera or {"source": "~/view.jpg"}],
        }
        (self.folder / "stations" / f"{name}.toml").write_text(tomli_w.dumps(values))

    def relay(self, limit=""):
        return f"ProxyCommand {RELAY} {self.port} {self.folder / 'sent'} {limit}"

    def bytes_sent(self):
        counts = (self.folder / "sent").read_text().split()
        (self.folder / "sent").unlink()
        return sum(map(int, counts))

    def __call__(self, *arguments, code=0):
        hosts = [f"Host {name}\nUser {pi.user}\n{self.routes[name]}" for name, pi in self.pis.items()]
        shared = f"""Host *
            HostName 127.0.0.1
            Port {self.port}
            HostKeyAlias sandbox
            UserKnownHostsFile {self.folder / "known_hosts"}
            IdentityFile {self.box.folder / "key"}
            IdentityAgent none
        """
        (self.folder / "ssh_config").write_text("\n".join([*hosts, shared]))
        options = {"cwd": self.folder, "env": self._environment, "stdin": subprocess.DEVNULL}
        done = self._hazewatch(*arguments, "--ssh-config", self.folder / "ssh_config", **options)
        assert done.returncode == code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        done.results = {line.split()[0]: line for line in done.stdout.split("\n\n")[0].splitlines()}
        return done


@pytest.fixture(scope="session")
def network(tmp_path_factory, pytestconfig, hazewatch):
    """A real sshd and cron, and a first station installed from nothing."""
    if not Path("/usr/bin/python3").exists():
        pytest.skip("stations need /usr/bin/python3")
    with Sandbox(tmp_path_factory.mktemp("sandbox"), list(USERS)) as box:
        box.start_cron()
        shared = (box, box.start_sshd(), pytestconfig.cache.mkdir("wheels"), hazewatch)
        host = Host(tmp_path_factory.mktemp("first"), *shared)
        first = host.add("first")
        host("deploy")
        first.run("crontab", "-r")
        yield *shared, list(first.parts.glob("*-py*-*"))
    shutil.rmtree(box.folder)


@pytest.fixture
def host(network, tmp_path):
    yield Host(tmp_path, *network)
    network[0].run("root", "sh", "-c", "rm -f /var/spool/cron/crontabs/*")


@pytest.fixture
def make_model(tmp_path):
    """The shipped network, with another record of how it was made."""

    def make(name, labels=("clean", "hazy"), starter=False, worse=False):
        shipped = read_model_file(SHIPPED_MODEL)
        origin = {"starter": starter, "recipe": name, "validation": {"clearly_worse_than_shipped": worse}}
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        info = shipped.info._replace(labels=labels, origin=origin)
        path.write_bytes(pack_model(shipped.content, info))
        return read_model_file(path).id

    return make
