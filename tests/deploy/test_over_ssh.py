"""The fleet commands against a real sshd and a real cron, as unprivileged users."""

import json
import os
import shutil
import socket
import stat

import pytest

from hazewatch.log import read_readings
from hazewatch.model_file import SHIPPED_MODEL, read_model_file
from sandbox import wait_for

SHIPPED = read_model_file(SHIPPED_MODEL).id
TROUBLED_PYTHON = """#!/bin/sh
request=$(cat)
case "$* $request" in *'{step}'*) {trouble};; esac
printf %s "$request" | exec python3 "$@"
"""
OTHER_LINES = (
    "# m h dom mon dow\nMAILTO=''\n\n# 0 1 * * * paused\n0 3 1 1 * echo '100\\% \\1 &' # hazewatch\n"
)


@pytest.fixture
def closed_port():
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def snapshot(folder):
    return {path: path.lstat().st_mtime_ns for path in (folder, *folder.rglob("*"))}


def troubled_python(pi, step, trouble):
    """A Python that runs a shell command before one step of a deploy."""
    (pi.home / "python").write_text(TROUBLED_PYTHON.format(step=step, trouble=trouble))
    (pi.home / "python").chmod(0o755)
    return {"python": "~/python"}


def test_five_stations_with_one_down_and_one_cut_off(host, closed_port):
    host.add("a-down", f"Port {closed_port}")
    cut = host.add("b-cut", host.relay(limit=5_000_000), with_libraries=False)
    odd = host.add("c-odd", folder="100% it's a $folder")
    up = [odd, host.add("d-jump", "ProxyJump e-plain"), host.add("e-plain", timezone="Asia/Tokyo")]
    odd.run("crontab", "-", input=OTHER_LINES)
    (odd.home / ".ssh").mkdir()
    (odd.home / ".ssh/rc").write_text("echo Welcome")

    done = host("deploy", code=1)
    assert [line.split()[1] for line in done.results.values()][1:] == ["unreachable"] * 2 + ["deployed"] * 3
    assert "b-cut: unreachable: the link was cut" in done.stderr
    assert not cut.current.exists()
    assert not cut.crontab()
    assert odd.crontab().startswith(OTHER_LINES)

    host.box.start_cron()
    for pi in up:
        assert [(row.status, row.model) for row in wait_for(pi.rows)] == [("ok", SHIPPED)]
    status = host("status", code=1)
    assert [line.split()[1] for line in status.results.values()][1:] == ["unreachable", "attention"] + [
        "ok"
    ] * 3
    assert "b-cut: hazewatch is not installed" in status.stdout

    host("collect", "--classes", "data", code=1)
    assert list(read_readings(host.folder / "collected/c-odd")) == odd.rows()
    notes = json.loads((host.folder / "collected/e-plain/station.json").read_text())
    assert (notes["timezone"], notes["every_minutes"]) == ("Asia/Tokyo", 5)
    assert abs(notes["clock_offset_seconds"]) < 30
    laid_out = sorted(path.name.split("--")[0] for path in host.folder.glob("data/*/*.jpg"))
    assert laid_out == ["c-odd", "d-jump", "e-plain"]

    # Each try goes on from where the last was cut.
    before = set(cut.folder.glob(".hazewatch/incoming/*"))
    host("deploy", "b-cut", code=1)
    assert len(set(cut.folder.glob(".hazewatch/incoming/*")) - before) >= 3


def test_life_of_a_station(host, make_model, closed_port):
    pi = host.add("ridge", host.relay())
    pi.run("crontab", "-", input=OTHER_LINES)
    host("deploy")
    assert pi.capture().model == SHIPPED
    data, first_crontab = snapshot(pi.folder / "data"), pi.crontab()

    everything = snapshot(pi.folder)
    host.bytes_sent()
    assert "unchanged" in host("deploy").results["ridge"]
    assert host.bytes_sent() < 20_000
    assert snapshot(pi.folder) == everything

    better = make_model("build/model.tflite")
    host.configure("ridge", deploy={"every_minutes": 10})
    assert better in host("deploy").results["ridge"]
    assert host.bytes_sent() < SHIPPED_MODEL.stat().st_size + 50_000
    assert pi.crontab() == first_crontab.replace("*/5 ", "*/10 ")

    # A starter model stays on the host, and the station keeps one that the host no longer has.
    make_model("build/model.tflite", starter=True)
    camera = {"source": "~/view.jpg", "username": "admin", "password": "s3cret"}
    host.configure("ridge", camera, mqtt={"host": "127.0.0.1", "port": closed_port, "ca_file": "ca.pem"})
    (host.folder / "stations/ca.pem").write_text("certificate")
    done = host("deploy")
    assert better in done.results["ridge"]
    assert "starter" in done.stderr
    assert "s3cret" not in done.stdout + done.stderr + (pi.current / "release.json").read_text()
    assert (pi.current / "certificate-1.pem").read_text() == "certificate"
    for config in (pi.current / "station.toml", host.folder / "stations/ridge.toml"):
        assert stat.S_IMODE(config.stat().st_mode) == 0o600

    host.configure("ridge")
    assert "(starter)" in host("deploy", "--model", "build/model.tflite").results["ridge"]
    assert sorted(path.name for path in pi.folder.glob(".hazewatch/releases/*")) == ["2", "3", "4"]
    assert len(list(pi.parts.glob("model-*"))) == 2

    host("rollback")
    assert "s3cret" in (pi.current / "station.toml").read_text()
    assert better in host("rollback", "--station", "ridge").results["ridge"]
    assert "*/10 " in pi.crontab()
    assert "no release from before" in host("rollback", code=1).stderr
    assert snapshot(pi.folder / "data") == data
    os.utime(pi.home / "view.jpg")
    assert pi.capture().model == better

    data = snapshot(pi.folder / "data")
    host("uninstall")
    assert pi.crontab() == OTHER_LINES
    assert [path.name for path in pi.folder.iterdir()] == ["data"]
    host("collect")
    assert snapshot(pi.folder / "data") == data
    assert list(read_readings(host.folder / "collected/ridge")) == pi.rows()


def test_failures_leave_the_old_release_logging(host, make_model):
    first, second = host.add("a"), host.add("b")
    host("deploy")
    make_model("build/model.tflite")

    host.configure("a", deploy=troubled_python(first, "-I -S /home", "kill -ILL $$"))
    done = host("deploy", code=1)
    assert "failed its check: Python crashed with signal 4" in done.stderr
    assert "held back" in done.results["b"]
    assert SHIPPED in done.results["a"]

    host.configure("a", deploy=troubled_python(first, '"function": "switch"', "exit 255"))
    assert host("deploy", "a", code=1).results["a"].split()[1:3] == ["unreachable", "?"]

    make_model("other.tflite")
    host.configure("a", deploy=troubled_python(first, '"function": "stage"', "ulimit -f 100"))
    assert "File too large" in host("deploy", "a", "--model", "other.tflite", code=1).stderr
    assert not (first.parts / ".draft").exists()

    host.routes["b"] = host.relay(limit=200_000)
    assert "unreachable" in host("deploy", "b", code=1).results["b"]

    host.routes["b"] = ""
    software = f"/home/{second.user}/hazewatch/.hazewatch"
    mount = f"size=64k,uid={host.box.uids[second.user]}"
    host.box.run("root", "mount", "-t", "tmpfs", "-o", mount, "tmpfs", f"{software}/incoming")
    assert "No space left" in host("deploy", "b", code=1).stderr
    assert not second.run("ls", f"{software}/incoming").stdout

    for pi in (first, second):
        assert (pi.release(), pi.capture().status, pi.rows()[-1].model) == ("1", "ok", SHIPPED)


def test_a_deploy_mends_damage_without_a_new_release(host):
    pi = host.add("ridge")
    host("deploy")
    (model,) = pi.parts.glob("model-*/model.tflite")
    model.write_bytes(model.read_bytes()[:-100])
    assert pi.capture().status == "model_error"
    pi.run("crontab", "-r")
    problems = host("status", code=1).stdout
    assert "main gave model_error" in problems
    assert "cron line is gone" in problems

    host("deploy")
    os.utime(pi.home / "view.jpg")
    assert (pi.release(), pi.capture().status) == ("1", "ok")
    assert "1 model_error" in host("status").results["ridge"]

    shutil.move(host.folder / "stations/ridge.toml", host.folder / "old")
    host.configure("ridge", deploy={"ssh": "ridge"})
    config = host.folder / "stations/ridge.toml"
    config.write_text(config.read_text().replace('name = "ridge"', 'name = "valley"'))
    assert "runs the station 'ridge'" in host("deploy", code=1).stderr


def test_stations_that_are_not_ready_say_what_to_do(host):
    host.add("camera", camera={"source": "picamera"})
    host.add("changed", "HostKeyAlias changed")
    full = host.add("full", with_libraries=False)
    host.add("no-python", deploy={"python": "python2.9"})
    host.add("stranger", "HostKeyAlias stranger")
    with (host.folder / "known_hosts").open("a") as known:
        known.write(f"changed {(host.box.folder / 'key.pub').read_text()}")
    host.box.run("root", "mount", "-t", "tmpfs", "-o", "size=30m", "tmpfs", f"/home/{full.user}")
    host.box.run("root", "sh", "-c", f"chown {full.user} /home/{full.user}")

    said = {line.split(":")[0]: line for line in host("deploy", code=1).stderr.splitlines()}
    assert "install -y rpicam-apps-lite && sudo usermod -aG video pi" in said["camera"]
    assert "host key has changed" in said["changed"]
    assert "the disk is too full; free" in said["full"]
    assert "it has no python2.9" in said["no-python"]
    assert "host key is not known" in said["stranger"]
    assert not any(pi.current.exists() for pi in host.pis.values())
