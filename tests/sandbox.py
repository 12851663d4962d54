"""Unprivileged users with a real cron and a real sshd, in namespaces of their own.

The machine's own users and crontabs are never touched, and every process in a sandbox ends with it.
"""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

FIRST_UID = 61000
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
SETUP = """
set -e
for file in passwd shadow group crontab; do mount --bind "$1/$file" "/etc/$file"; done
for folder in /run /dev/shm /etc/cron.d /var/spool/cron/crontabs; do mount -t tmpfs tmpfs "$folder"; done
chown root:crontab /var/spool/cron/crontabs
chmod 1730 /var/spool/cron/crontabs
chmod 755 /run
mkdir /run/sshd
mount --bind "$1/home" /home
echo ready
cat  # the shell, as process 1, reaps orphans while it waits
"""


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.05)
    return result


def require(*programs):
    for program in programs:
        if not shutil.which(program, path=PATH):
            pytest.skip(f"{program} is not installed")


class Sandbox:
    """Use it in a `with`. Inside, a user's home is /home/USER; from outside it is `home(user)`."""

    def __init__(self, folder, users):
        require("unshare", "nsenter", "setpriv", "cron", "crontab")
        if subprocess.run(["unshare", "--mount", "--pid", "--fork", "true"], capture_output=True).returncode:
            pytest.skip("a private cron needs namespaces, which need root")
        self.folder = Path(folder)
        self.uids = {"root": 0} | {user: FIRST_UID + index for index, user in enumerate(users)}
        self._write_accounts(users)
        unshare = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
        self._holder = subprocess.Popen(
            [*unshare, "sh", "-c", SETUP, "sh", self.folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self._holder.stdout.readline() == b"ready\n"
        self._cron = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._holder.communicate()

    def home(self, user):
        return self.folder / "home" / user

    def run(self, user, *command, check=True, **options):
        """Run a program as a user (or as "root"), with as bare an environment as cron's."""
        uid, namespaces = self.uids[user], f"/proc/{self._holder.pid}/ns"
        enter = ["nsenter", f"--mount={namespaces}/mnt", f"--pid={namespaces}/pid_for_children"]
        become = ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]
        done = subprocess.run(
            [*enter, *become, *map(str, command)],
            env={"PATH": PATH, "HOME": f"/home/{user}", "USER": user, "LOGNAME": user},
            **{"capture_output": True, "text": True, "timeout": 300, **options},
        )
        assert not (check and done.returncode), done.stderr
        return done

    def start_cron(self):
        """Start cron afresh. Its own clock says two seconds to noon, so every schedule soon runs once."""
        libraries = list(Path("/usr/lib").glob("*/faketime/libfaketime.so.1"))
        if not libraries:
            pytest.skip("libfaketime is not installed")
        self.stop_cron()
        clock = [f"LD_PRELOAD={libraries[0]}", "FAKETIME=@2030-01-01 11:59:58"]
        script = 'env "$@" cron -f </dev/null >/dev/null 2>&1 & echo $!'
        self._cron = self.run("root", "sh", "-c", script, "sh", *clock).stdout.strip()

    def stop_cron(self):
        if self._cron:
            script = 'kill "$1"; while grep -qs "^State:.[^Z]" "/proc/$1/status"; do sleep 0.05; done'
            self.run("root", "sh", "-c", script, "sh", self._cron)
            self._cron = None

    def start_sshd(self):
        """Return its port on loopback. FOLDER/key logs in as any user; FOLDER/host_key.pub is its own."""
        require("sshd", "ssh", "ssh-keygen")
        for key in ("key", "host_key"):
            subprocess.run(
                ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / key], check=True
            )
        self.run("root", "install", "-m", "644", self.folder / "key.pub", "/run/authorized_keys")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        options = [
            f"ListenAddress=127.0.0.1:{port}",
            f"HostKey={self.folder / 'host_key'}",
            "AuthorizedKeysFile=/run/authorized_keys",
            "PasswordAuthentication=no",
            "KbdInteractiveAuthentication=no",
            "PermitRootLogin=no",
            "KexAlgorithms=curve25519-sha256",
        ]
        self.run("root", shutil.which("sshd", path=PATH), "-f/dev/null", *(f"-o{one}" for one in options))
        wait_for(lambda: self.run("root", "test", "-s", "/run/sshd.pid", check=False).returncode == 0)
        return port

    def _write_accounts(self, users):
        system = [line for line in Path("/etc/passwd").read_text().splitlines() if line.startswith("sshd:")]
        passwd = ["root:x:0:0::/root:/bin/sh", *system]
        passwd += [f"{user}:x:{self.uids[user]}:{self.uids[user]}::/home/{user}:/bin/sh" for user in users]
        group = Path("/etc/group").read_text().splitlines()
        group += [f"{user}:x:{self.uids[user]}:" for user in users]
        shadow = [f"{user}:*:19000:0:99999:7:::" for user in self.uids]
        (self.folder / "home").mkdir(parents=True)
        for name, lines in {"passwd": passwd, "group": group, "shadow": shadow, "crontab": []}.items():
            (self.folder / name).write_text("".join(f"{line}\n" for line in lines))
        for user in users:
            self.home(user).mkdir()
            os.chown(self.home(user), self.uids[user], self.uids[user])
