"""Where a search's chief listens. This module is light to import."""

import ipaddress
import os
from typing import NamedTuple
from urllib.parse import urlsplit

from hazewatch.errors import HazewatchError


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.bracketed}:{self.port}"

    @property
    def bracketed(self) -> str:
        return f"[{self.host}]" if ":" in self.host else self.host


def chief_or_worker(listen: str | None, join: str | None) -> tuple[Address | None, Address | None]:
    """The address to listen on and the one to join; without either option, from KerasTuner's variables."""
    if listen is None and join is None and (host := os.environ.get("KERASTUNER_ORACLE_IP")):
        named = f"{Address(host.strip('[]'), 0).bracketed}:{os.environ.get('KERASTUNER_ORACLE_PORT', '')}"
        listen, join = (
            (named, None) if "chief" in os.environ.get("KERASTUNER_TUNER_ID", "") else (None, named)
        )
    return None if listen is None else _one_interface(_parse(listen)), None if join is None else _parse(join)


def _parse(text: str) -> Address:
    try:
        parts = urlsplit(f"//{text}")
        if parts.hostname and parts.port and parts.netloc == text and "@" not in text:
            return Address("127.0.0.1" if parts.hostname == "localhost" else parts.hostname, parts.port)
    except ValueError:
        pass
    raise HazewatchError(f"the chief's address must be HOST:PORT, such as 127.0.0.1:8470; got {text!r}")


def _one_interface(address: Address) -> Address:
    """The chief has no login, and gRPC takes 0.0.0.0 to mean IPv6 too, and a name to mean many addresses."""
    try:
        number = ipaddress.ip_address(address.host)
        if not (getattr(number, "ipv4_mapped", None) or number).is_unspecified:
            return address
    except ValueError:
        pass
    raise HazewatchError(
        f"the chief listens on one IP address, not on {address.host}; give one on a network you trust"
    )
