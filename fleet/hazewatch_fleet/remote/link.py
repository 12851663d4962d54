"""Calling the agent on many stations at once."""

import inspect
import io
import json
import re
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TypeVar

from gevent import get_hub
from pyinfra.api.config import Config
from pyinfra.api.host import Host
from pyinfra.api.inventory import Inventory
from pyinfra.api.state import State
from pyinfra.connectors.local import LocalConnector

from hazewatch.errors import HazewatchError
from hazewatch_fleet.inventory import Station
from hazewatch_fleet.remote.openssh import OpenSSHConnector, UnreachableError
from hazewatch_fleet.terminal import print_table, say

PARALLEL = 8  # a jump host's sshd starts to drop logins when ten are under way
PATIENCE_SECONDS = 900  # unpacking and trying a first release on the slowest Pi fits in this
QUICK_SECONDS = 60
ANSWER = "hazewatch-answer "
BOOTSTRAP = "import json, sys; request = json.load(sys.stdin); exec(request['program'])"
# Any Python 3 can parse this, so that an old one can say what is wrong.
PROGRAM = f"""
import types
if sys.version_info < (3, 11):
    sys.exit("its Python is %d.%d, but must be 3.11; install Bookworm or later" % sys.version_info[:2])
for name, source in request["modules"]:
    module = sys.modules[name] = types.ModuleType(name)
    exec(compile(source, name, "exec"), module.__dict__)
try:
    answer = dict(result=getattr(module, request["function"])(*request["arguments"]))
except (OSError, sys.modules["hazewatch.errors"].HazewatchError) as error:
    answer = dict(error=str(error))
print("\\n{ANSWER}" + json.dumps(answer))
"""
T = TypeVar("T")


class Link:
    """One station. It is connected when first used."""

    def __init__(self, station: Station, host: Host) -> None:
        self.station = station
        self.host = host

    def call(self, function: Callable[..., T], *arguments: object, patience: int = PATIENCE_SECONDS) -> T:
        """Run a function of the agent. Arguments go on standard input, so no process list shows them."""
        request = {
            "program": PROGRAM,
            "modules": list(_sources(function.__module__).items()),
            "function": function.__name__,
            "arguments": [self.station.folder, *arguments],
        }
        python = self.station.python
        self.host.connect()
        _, output = self.host.run_shell_command(
            shlex.join([re.sub("^~/", "./", python), "-I", "-c", BOOTSTRAP]),
            _stdin=json.dumps(request),
            _timeout=patience,
        )
        # A login script may print whatever it likes around the answer.
        for line in output.stdout_lines:
            if line.startswith(ANSWER):
                answer = json.loads(line.removeprefix(ANSWER))
                if "error" in answer:
                    raise HazewatchError(answer["error"])
                result: T = answer["result"]
                return result
        cause = output.stderr.strip().rpartition("\n")[2]
        if re.search("not found|No such file", cause) and Path(python).name in cause:
            fix = "run there: sudo apt-get install -y python3" if python == "python3" else "correct `python`"
            raise HazewatchError(f"it has no {python}; {fix}")
        raise HazewatchError(cause or "it gave no answer")

    def upload(self, content: bytes, path: str) -> None:
        self.host.put_file(io.BytesIO(content), path, _timeout=PATIENCE_SECONDS)

    def attempt(self, job: Callable[["Link"], T]) -> T | HazewatchError:
        """One station's failure is a result, and never ends the work on the others."""
        try:
            return job(self)
        except HazewatchError as error:
            return error
        except OSError as error:
            return HazewatchError(str(error))
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
            return HazewatchError(f"its answer makes no sense ({error!r})")


@contextmanager
def open_links(stations: list[Station], ssh_config: Path | None) -> Iterator[list[Link]]:
    inventory = Inventory.empty()  # type: ignore[no-untyped-call]
    for station in stations:
        inventory.host_data[station.name] = {"ssh": station.ssh, "ssh_config": ssh_config}
        connector = OpenSSHConnector if station.ssh else LocalConnector
        inventory.hosts[station.name] = Host(station.name, inventory, [], connector)
    State(inventory, Config(PARALLEL=PARALLEL))  # type: ignore[no-untyped-call]
    get_hub().NOT_ERROR += (KeyboardInterrupt,)  # or gevent prints it on the way out
    try:
        yield [Link(station, inventory.hosts[station.name]) for station in stations]
    finally:
        for host in inventory:
            host.disconnect()


def in_parallel(links: list[Link], job: Callable[[Link], T]) -> dict[Link, T | HazewatchError]:
    running = {link: link.host.state.pool.spawn(link.attempt, job) for link in links}
    return {link: greenlet.get() for link, greenlet in running.items()}


def report_failure(link: Link, error: HazewatchError) -> str:
    """Say the cause, and return the word for a table."""
    say(f"{link.station.name}: {failure_word(error)}: {error}")
    return failure_word(error)


def failure_word(error: HazewatchError) -> str:
    return "unreachable" if isinstance(error, UnreachableError) else "failed"


def run_and_tabulate(
    stations: list[Station],
    ssh_config: Path | None,
    job: Callable[[Link], tuple[object, ...]],
    columns: tuple[str, ...],
) -> int:
    """Each job returns its result in a word, then a cell for each column. Return the exit code."""
    with open_links(stations, ssh_config) as links:
        results = in_parallel(links, job)
    rows = []
    for link, result in results.items():
        cells = result if isinstance(result, tuple) else (report_failure(link, result), *[""] * len(columns))
        rows.append((link.station.name, *cells))
    print_table(("STATION", "RESULT", *columns), rows)
    return int(any(isinstance(result, HazewatchError) for result in results.values()))


@cache
def _sources(name: str) -> dict[str, str]:
    """A module of the agent, after all those of ours that it imports."""
    source = inspect.getsource(sys.modules[name])
    imported = re.findall(r"^from (hazewatch[\w.]+) import", source, re.MULTILINE)
    return {key: text for module in imported for key, text in _sources(module).items()} | {name: source}
