"""Against a real mosquitto."""

import getpass
import json
import os
import shutil
import socket
import subprocess

import pytest

from hazewatch.locks import run_lock
from hazewatch.station.mqtt import slug
from station.rig import PASSWORD, free_port, listening, wait_until

subscribe = pytest.importorskip("paho.mqtt.subscribe", reason="paho-mqtt is not installed")
MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
LOGIN = {"username": "me", "password": PASSWORD}


@pytest.fixture
def broker(tmp_path, start, certificate):
    """Its settings for [mqtt], and a second port that speaks TLS."""
    if not MOSQUITTO:
        pytest.skip("mosquitto is not installed")
    port, tls_port = free_port(), free_port()
    subprocess.run(["mosquitto_passwd", "-b", "-c", tmp_path / "users", "me", PASSWORD], check=True)
    (tmp_path / "mosquitto.conf").write_text(
        f"user {getpass.getuser()}\npassword_file {tmp_path}/users\nlistener {port} 127.0.0.1\n"
        f"listener {tls_port} 127.0.0.1\ncertfile {certificate[0]}\nkeyfile {certificate[1]}\n"
    )
    start([MOSQUITTO, "-c", tmp_path / "mosquitto.conf"], stderr=subprocess.DEVNULL)
    wait_until(lambda: listening(tls_port))
    return {"host": "127.0.0.1", "port": port, **LOGIN}, tls_port


def retained(settings, count=7):
    messages = subscribe.simple("#", hostname="127.0.0.1", port=settings["port"], auth=LOGIN, msg_count=count)
    return {message.topic: message.payload.decode() for message in messages}


def test_home_assistant_finds_the_reading_the_health_and_the_alert(station, broker):
    station.configure(mqtt=broker[0])
    row = station.capture(log_odds=3)
    assert (station.done.returncode, station.done.stderr) == (0, "")
    topics = retained(broker[0])
    reading = json.loads(topics["hazewatch/ridge/main/reading"])
    assert (reading["run"], reading["haze_index"]) == (row["run"], float(row["haze_index"]))
    assert json.loads(topics["hazewatch/ridge/health"])["healthy"]
    entities = [
        json.loads(payload) for topic, payload in topics.items() if topic.startswith("homeassistant/")
    ]
    assert len({entity["unique_id"] for entity in entities}) == 4
    assert {entity["state_topic"] for entity in entities} == {t for t in topics if t.startswith("hazewatch/")}

    station.capture()
    assert json.loads(retained(broker[0])["hazewatch/ridge/health"])["problems"] == ["main: frozen"]


def test_the_alert_changes_only_after_several_readings_agree(station, broker):
    station.configure(mqtt=broker[0] | {"alert_after": 2})
    alerts = []
    for log_odds in (3, 3, -3, 3, -3, -3):
        station.refresh()
        station.capture(log_odds=log_odds)
        alerts.append(retained(broker[0])["hazewatch/ridge/main/alert"])
    assert alerts == ["unknown", "hazy", "hazy", "hazy", "hazy", "clean"]


def test_provisional_rows_raise_no_alert(station, broker):
    station.configure(mqtt=broker[0] | {"alert_after": 1})
    assert station.capture(log_odds=3, basis="model")["label"] == "hazy"
    assert retained(broker[0])["hazewatch/ridge/main/alert"] == "unknown"


@pytest.mark.parametrize("case", ["trusted", "untrusted", "wrong password"])
def test_doctor_tries_the_certificate_and_the_login(station, broker, certificate, case):
    keys, words = {
        "trusted": ({"port": broker[1], "ca_file": certificate[0]}, "ok    mqtt"),
        "untrusted": ({"port": broker[1], "tls": True}, "certificate verify failed"),
        "wrong password": ({"password": "wrong"}, "Not authorized"),
    }[case]
    station.configure(mqtt=broker[0] | keys)
    assert words in station.run("doctor").stdout


def test_a_broker_that_is_down_costs_no_row(station):
    station.configure(mqtt={"host": "127.0.0.1", "port": free_port(), **LOGIN})
    assert (station.capture()["status"], station.done.returncode) == ("ok", 0)
    assert "not published" in station.syslog()
    assert PASSWORD not in station.syslog() + station.done.stderr


def test_the_row_is_on_disk_and_the_camera_free_before_a_silent_broker_is_called(station, start):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        station.configure(mqtt={"host": "127.0.0.1", "port": silent.getsockname()[1]})
        hurry = "import hazewatch.station.mqtt as mqtt; mqtt.BROKER_SECONDS = 2.5"
        process = start(station.command(before=hurry), stderr=subprocess.PIPE, text=True)
        silent.settimeout(60)
        with silent.accept()[0], run_lock(station.data, wait_seconds=0):
            assert station.rows()[0]["status"] == "ok"
            assert "no answer" in process.communicate()[1]


def test_names_become_topics_that_stay_apart():
    slugs = [slug(name) for name in ("north-ridge", "北", "南", "a+b", "a#b", "a_b")]
    assert slugs[0] == "north-ridge"
    assert len(set(slugs)) == 6
    assert all(name.isascii() and not {"+", "#"} & set(name) for name in slugs)
