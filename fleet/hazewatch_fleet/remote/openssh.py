"""A pyinfra connector that goes through the user's own `ssh`.

pyinfra's built-in one reads only part of an SSH config. It ignores HostKeyAlias, which stations behind a
reverse tunnel need, and by default it trusts a host key that it has never seen.
"""

import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import gevent
from gevent.lock import Semaphore
from gevent.subprocess import PIPE, Popen
from pyinfra.connectors.base import BaseConnector
from pyinfra.connectors.util import CommandOutput, OutputLine

from hazewatch.errors import HazewatchError

OPTIONS = (
    "Compression=yes",
    "ServerAliveInterval=15",  # with the next line: a link that is silent for a minute is dead
    "ServerAliveCountMax=4",
    "ControlPersist=no",
    # What a user sets up for logging in by hand has no place here, and a station can be stolen.
    "ClearAllForwardings=yes",
    "ForwardAgent=no",
    "ForwardX11=no",
    "RemoteCommand=none",
    "RequestTTY=no",
)
CONNECT_SECONDS = 30
SSH_FAILED = 255
MAX_OUTPUT_BYTES = 256 * 2**20  # a month of one camera at 10-second steps is under 40 MB
READY = b"hazewatch-ready"
NEEDS_A_PERSON = ("Host key verification failed", "Permission denied")
_terminal = Semaphore()


class UnreachableError(HazewatchError):
    """The station could not be reached, or the link to it broke."""


class OpenSSHConnector(BaseConnector):
    """One connection stays open, and each command is a channel in it."""

    handles_execution = True
    _master: Any = None

    @staticmethod
    def make_names_data(name: str) -> Iterator[tuple[str, dict[str, Any], list[str]]]:
        yield name, {"ssh": name}, []

    def connect(self) -> None:
        if not shutil.which("ssh"):
            raise HazewatchError("there is no `ssh` on this host; install OpenSSH's client")
        self._sockets = tempfile.TemporaryDirectory(prefix="hazewatch-")
        failure = self._open(may_ask=False)
        if failure and sys.stdin.isatty() and any(words in failure for words in NEEDS_A_PERSON):
            with _terminal:
                failure = self._open(may_ask=True)
        if failure:
            self._sockets.cleanup()
            raise UnreachableError(_explain(failure, self.host.data.ssh))

    def disconnect(self) -> None:
        if self._master:
            self._master.terminate()
            self._master.communicate()
            self._sockets.cleanup()

    def run_shell_command(self, command: Any, *_: Any, **arguments: Any) -> tuple[bool, CommandOutput]:
        code, output, errors = self._run(str(command), arguments["_stdin"].encode(), arguments["_timeout"])
        streams = {"stdout": output, "stderr": errors}
        lines = [OutputLine(name, line) for name, text in streams.items() for line in text.splitlines()]
        return code == 0, CommandOutput(lines)

    def put_file(self, filename_or_io: Any, remote_filename: str, *_: Any, **arguments: Any) -> bool:
        command = f"cat > {shlex.quote(remote_filename)}"
        code, _output, errors = self._run(command, filename_or_io.read(), arguments["_timeout"])
        if code:
            raise OSError(errors)
        return True

    def get_file(self, *_: Any, **__: Any) -> bool:
        raise NotImplementedError("files come back in the agent's answers, whose size is capped")

    def _open(self, may_ask: bool) -> str:
        """Return what went wrong, or nothing. The `cat` ends the connection if this process dies."""
        options = ["ControlMaster=yes", f"BatchMode={'no' if may_ask else 'yes'}"]
        command = self._ssh(options, f"echo {READY.decode()}; cat")
        with tempfile.TemporaryFile() as errors:
            master = Popen(command, stdin=PIPE, stdout=PIPE, stderr=errors)
            with gevent.Timeout(None if may_ask else 2 * CONNECT_SECONDS, False):
                if any(READY in line for line in iter(lambda: master.stdout.readline(4096), b"")):
                    self._master = master
                    return ""
            master.terminate()
            master.communicate()
            errors.seek(0)
            return errors.read(2**16).decode(errors="replace").strip() or "the login did not finish"

    def _run(self, command: str, content: bytes, patience: float) -> tuple[int, str, str]:
        # With its master gone, ssh would quietly dial again; `false` as its proxy stops that.
        ssh = self._ssh(["ControlMaster=no", "ProxyCommand=false"], command)
        with Popen(ssh, stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
            errors = gevent.spawn(process.stderr.read, 2**16)
            feeder = gevent.spawn(_feed, process.stdin, content)
            try:
                output = _read(process.stdout, patience)
                code = process.wait()
            finally:
                process.kill()
                gevent.joinall([errors, feeder], timeout=1)
                gevent.killall([errors, feeder])
        if code == SSH_FAILED:
            raise UnreachableError("the link was cut")
        return code, output.decode(errors="replace"), (errors.value or b"").decode(errors="replace")

    def _ssh(self, options: list[str], command: str) -> list[str]:
        target, config = self.host.data.ssh, self.host.data.ssh_config
        if re.fullmatch(r"[^:]+:\d+", target):
            target = f"ssh://{target}"
        socket = Path(self._sockets.name, "s")
        settings = [f"-o{option}" for option in (*options, *OPTIONS, f"ConnectTimeout={CONNECT_SECONDS}")]
        return [
            "ssh",
            *(["-F", str(config)] if config else []),
            "-S",
            str(socket),
            *settings,
            "--",
            target,
            command,
        ]


def _feed(pipe: IO[bytes], content: bytes) -> None:
    with suppress(BrokenPipeError), pipe:
        pipe.write(content)


def _read(pipe: Any, patience: float) -> bytearray:
    """Patience runs out on silence alone, so a slow link may take as long as it needs."""
    output = bytearray()
    while len(output) <= MAX_OUTPUT_BYTES:
        with gevent.Timeout(patience, UnreachableError(f"no answer in {patience:.0f} s")):
            block = pipe.read1(2**16)
        if not block:
            return output
        output += block
    raise HazewatchError(f"the station sent more than {MAX_OUTPUT_BYTES // 2**20} MiB in one answer")


def _explain(failure: str, target: str) -> str:
    if "IDENTIFICATION HAS CHANGED" in failure:
        return f"its host key has changed; if you reimaged it, run `ssh {target}` and follow its advice"
    if "Host key verification failed" in failure:
        return f"its host key is not known yet; run `ssh {target}` once and check the fingerprint"
    if "Permission denied" in failure:
        return f"it refused the login; run `ssh-copy-id {target}`"
    return " ".join(failure.splitlines()[-2:])
