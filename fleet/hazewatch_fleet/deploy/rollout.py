"""Deploying: look at every station, send to one, and if that passes, to the rest."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hazewatch.errors import HazewatchError
from hazewatch_fleet.agent import releases
from hazewatch_fleet.agent.installation import Json
from hazewatch_fleet.agent.survey import survey
from hazewatch_fleet.deploy.models import Candidate, candidate, choose
from hazewatch_fleet.deploy.parts import archive
from hazewatch_fleet.deploy.release import Release, describe, plan_release
from hazewatch_fleet.inventory import Station
from hazewatch_fleet.remote.link import Link, in_parallel, open_links, report_failure
from hazewatch_fleet.remote.openssh import UnreachableError
from hazewatch_fleet.terminal import megabytes, print_table, say

BYTE_CODE_ALLOWANCE = 1.15  # what a part takes on disk, against its files' sizes
PROGRESS_SECONDS = 30
DEPLOYED, UNCHANGED, HELD_BACK = "deployed", "unchanged", "held back"


class Rollout:
    def __init__(self, named: Candidate | None, latest: Candidate | None) -> None:
        self._named, self._latest = named, latest
        self.results: dict[Link, str] = {}
        self.running: dict[Link, Json | None] = {}
        self._plans: dict[Link, Release] = {}
        self._sent: dict[Link, int] = {}

    def run(self, stations: list[Station], ssh_config: Path | None) -> bool:
        """Whether every station now runs what it should."""
        with open_links(stations, ssh_config) as links:
            self._note(in_parallel(links, self._plan))
            waiting = [link for link in links if self.results[link] == HELD_BACK]
            self._pack(waiting)
            # A station that drops out shows nothing about the release, so the next takes its place.
            while waiting:
                first = waiting.pop(0)
                self._note(in_parallel([first], self._install))
                if self.results[first] == DEPLOYED:
                    self._note(in_parallel(waiting, self._install))
                    break
                if self.results[first] == "failed" and waiting:
                    say(f"{first.station.name} went first and failed, so the others keep what they run.")
                    break
        return set(self.results.values()) <= {DEPLOYED, UNCHANGED}

    def print_results(self) -> None:
        rows = [
            (
                link.station.name,
                result,
                *(describe(self.running[link]) if link in self.running else ("?", "?")),
                megabytes(self._sent[link]) if link in self._sent else "",
            )
            for link, result in self.results.items()
        ]
        print_table(("STATION", "RESULT", "RELEASE", "MODEL", "SENT"), rows)

    def _note(self, results: dict[Link, str | HazewatchError]) -> None:
        for link, result in results.items():
            self.results[link] = result if isinstance(result, str) else report_failure(link, result)

    def _plan(self, link: Link) -> str:
        station = link.station
        found = link.call(survey, bool(station.ssh))
        describe(found["running"])  # a garbled record fails here, for this station alone
        self.running[link] = found["running"]
        releases.check_name(found["running"], station.name)
        named = self._named or (candidate(station.config.model) if station.config.model else None)
        model = choose(named, self._latest, found)
        self._plans[link] = plan = plan_release(station, found, model)
        say(f"{station.name}: model {model.record['id']}, {model.reason}")
        return UNCHANGED if plan.is_running else HELD_BACK

    def _pack(self, links: list[Link]) -> None:
        """Each part once, on every core, before any station is changed."""
        with ThreadPoolExecutor() as threads:
            list(threads.map(archive, {part for link in links for part in self._plans[link].missing}))

    def _install(self, link: Link) -> str:
        name, plan = link.station.name, self._plans[link]
        archives = {part.name: archive(part) for part in plan.missing}
        chunks = {digest: chunk for one in archives.values() for digest, chunk in one.chunks.items()}
        unpacked = sum(one.unpacked_bytes for one in archives.values())
        room = int(unpacked * BYTE_CODE_ALLOWANCE) + sum(map(len, chunks.values()))
        wanted = link.call(releases.prepare, plan.contents["parts"], list(chunks), room)
        if wanted:
            self._send(link, {digest: chunks[digest] for digest in wanted})
        say(f"{name}: staging and checking")
        arrived = {part: list(one.chunks) for part, one in archives.items()}
        number = link.call(releases.stage, plan.contents, plan.files, arrived)
        before = self.running.pop(link)  # if the link breaks now, there is no knowing which release runs
        try:
            link.call(releases.switch, number)
        except HazewatchError as error:
            if not isinstance(error, UnreachableError):
                self.running[link] = before
            raise
        self.running[link] = {"number": number, "contents": plan.contents}
        if before and (old := before["contents"]["data_dir"]) != plan.contents["data_dir"]:
            say(f"{name}: its earlier readings and site references stay in {old}")
        return DEPLOYED

    def _send(self, link: Link, chunks: dict[str, bytes]) -> None:
        name, total, sent = link.station.name, sum(map(len, chunks.values())), 0
        say(f"{name}: sending {megabytes(total)}")
        told_at = time.monotonic()
        for digest, chunk in chunks.items():
            if time.monotonic() > told_at + PROGRESS_SECONDS:
                say(f"{name}: sent {sent / total:.0%}")
                told_at = time.monotonic()
            try:
                link.upload(chunk, str(self._plans[link].incoming / digest))
            except OSError as error:
                link.call(releases.discard_chunks)  # the disk is probably full, and the log needs the room
                raise HazewatchError(f"cannot write on the station: {error}") from error
            self._sent[link] = sent = sent + len(chunk)
