"""Publishing a run's results to an MQTT broker, after its rows are on disk."""

import json
import re
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from hazewatch import __version__
from hazewatch.config import Config, Mqtt
from hazewatch.station.frames import MEGABYTE, free_bytes
from hazewatch.station.isolation import Job, isolate
from hazewatch.station.run import FAULTS, Result

BROKER_SECONDS = 5


class Message(NamedTuple):
    topic: str
    payload: str
    expires: bool  # a dead station's last reading must not pass for a current one


def publish(config: Config, mqtt: Mqtt, results: Sequence[Result]) -> str:
    """Return why it failed, or nothing. With no results, this only tries the broker's login."""
    messages = list(_messages(config, mqtt, results)) if results else []
    (ending,) = isolate([Job(partial(_send, mqtt, messages), time.monotonic() + BROKER_SECONDS)])
    silence = f"no answer from {mqtt.host}:{mqtt.port} in {BROKER_SECONDS} s; check `host`, `port` and `tls`"
    return silence if ending.message is None else str(ending.message)


def slug(name: str) -> str:
    """A name as topics and Home Assistant's ids allow it. The checksum keeps 北 and 南 apart."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return name if plain == name else f"{plain}-{zlib.crc32(name.encode()):08x}"


def _messages(config: Config, mqtt: Mqtt, results: Sequence[Result]) -> Iterator[Message]:
    base = f"{mqtt.topic}/{slug(config.name)}"
    if mqtt.discovery_prefix:
        yield from _discovery(config, mqtt, base)
    for reading, alert, _ in results:
        if reading.status != "busy":  # the run that has the camera speaks for it
            camera = f"{base}/{slug(reading.camera)}"
            yield Message(f"{camera}/reading", json.dumps(reading._asdict()), expires=True)
            yield Message(f"{camera}/alert", alert or "unknown", expires=True)
    yield Message(f"{base}/health", json.dumps(_health(config, results)), expires=True)


def _health(config: Config, results: Sequence[Result]) -> dict[str, Any]:
    readings = [result.reading for result in results]
    problems = [f"{row.camera}: {row.status}" for row in readings if row.status in (*FAULTS, "blocked")]
    problems += sorted({f"log: {result.log_error}" for result in results if result.log_error})
    try:
        free = free_bytes(config) // MEGABYTE
    except OSError:
        free = 0
    if free < config.frames.min_free_megabytes / 2:  # dropping frames no longer holds the floor
        problems.append("disk: nearly full")
    return {
        "time": readings[0].time,
        "healthy": not problems,
        "problems": problems,
        "clock": readings[0].clock,
        "free_megabytes": free,
        "version": __version__,
    }


def _discovery(config: Config, mqtt: Mqtt, base: str) -> Iterator[Message]:
    node = f"hazewatch_{slug(config.name)}"
    device = {"identifiers": [node], "name": config.name, "model": "hazewatch", "sw_version": __version__}

    def entity(component: str, key: str, name: str, topic: str, template: str, **more: str) -> Message:
        settings = {
            "name": name,
            "unique_id": f"{node}.{key}",
            "device": device,
            "state_topic": f"{base}/{topic}",
            "value_template": "{{ " + template + " }}",
            "expire_after": 60 * mqtt.expire_minutes,
        }
        address = f"{mqtt.discovery_prefix}/{component}/{node}/{key}/config"
        return Message(address, json.dumps(settings | more), expires=False)

    problem = "'OFF' if value_json.healthy else 'ON'"
    details = {"json_attributes_topic": f"{base}/health", "entity_category": "diagnostic"}
    yield entity("binary_sensor", "health", "Health", "health", problem, device_class="problem", **details)
    for camera in config.cameras:
        key, name = slug(camera.name), camera.name
        reading, index = f"{key}/reading", "value_json.haze_index"
        yield entity(
            "sensor", f"{key}_index", f"{name} haze index", reading, index, state_class="measurement"
        )
        yield entity(
            "sensor",
            f"{key}_reading",
            f"{name} reading",
            reading,
            "value_json.label or value_json.status",
            json_attributes_topic=f"{base}/{reading}",
        )
        alert = "{'hazy': 'ON', 'clean': 'OFF'}.get(value)"
        yield entity("binary_sensor", f"{key}_alert", f"{name} haze alert", f"{key}/alert", alert)


def _send(mqtt: Mqtt, messages: Sequence[Message], report: Callable[[str], None]) -> None:
    try:
        from paho.mqtt import client
        from paho.mqtt.enums import CallbackAPIVersion
        from paho.mqtt.packettypes import PacketTypes
        from paho.mqtt.properties import Properties
    except ImportError:
        report('paho-mqtt is missing; in the hazewatch checkout, run: pip install ".[mqtt]"')
        return
    expiry = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
    expiry.MessageExpiryInterval = 60 * mqtt.expire_minutes
    answers: list[Any] = []
    broker = client.Client(CallbackAPIVersion.VERSION2, protocol=client.MQTTv5, reconnect_on_failure=False)
    broker.on_connect = broker.on_publish = lambda _client, _data, _id, reason, _more: answers.append(reason)
    if mqtt.username:
        broker.username_pw_set(mqtt.username, mqtt.password)

    def await_answers(count: int) -> None:
        while len(answers) < count and not broker.loop():
            pass
        if refusal := next((reason for reason in answers if reason.is_failure), None):
            raise ConnectionError(f"the broker refused: {refusal}")
        if len(answers) < count:
            raise ConnectionError("the broker hung up")

    try:
        if mqtt.tls:
            broker.tls_set(str(mqtt.ca_file) if mqtt.ca_file else None)
        broker.connect(mqtt.host, mqtt.port)
        await_answers(1)
        for topic, payload, expires in messages:
            broker.publish(topic, payload, qos=1, retain=True, properties=expiry if expires else None)
        await_answers(1 + len(messages))
        report("")
        broker.disconnect()
    except (OSError, ValueError) as error:
        report(f"{mqtt.host}:{mqtt.port}: {error}; check the broker and [mqtt]")
