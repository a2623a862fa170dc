"""The things that an alert is about. Only these can be looked up or acted on."""

import ipaddress
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Literal

from msgspec import Struct

from secops.redaction import TOKEN

Kind = Literal["ip", "host", "user", "container", "resource", "alert"]
Network = ipaddress.IPv4Network | ipaddress.IPv6Network

LONGEST_VALUE = 255
MOST_ENTITIES = 50
MOST_LISTED = 500
"""How far into one list entities are looked for. Each costs far more time than the few bytes that name it."""
PLACEHOLDERS = {"", "-", "<na>", "n/a", "null", "(unknown)"}
INTERNAL = [
    ipaddress.ip_network(each)
    for each in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7")
]


class Entity(Struct, frozen=True, omit_defaults=True):
    kind: Kind
    value: str
    acting: bool = False
    """The alert names it as where the activity came from."""

    def __str__(self) -> str:
        return f"{self.kind} {self.value}"

    @property
    def key(self) -> tuple[str, str]:
        return self.kind, self.value

    @property
    def is_outsider(self) -> bool:
        network = as_network(self.value) if self.kind == "ip" else None
        return network is not None and not any(network.overlaps(each) for each in INTERNAL)


def as_network(value: str) -> Network | None:
    with suppress(ValueError):
        network = ipaddress.ip_network(value.partition("%")[0], strict=False)
        # ::ffff:127.0.0.1 is the same machine as 127.0.0.1.
        if mapped := network.prefixlen >= 96 and getattr(network.network_address, "ipv4_mapped", None):
            return ipaddress.ip_network((mapped, network.prefixlen - 96))
        return network
    return None


def named(kind: Kind, *values: object, acting: bool = False) -> list[Entity]:
    """Entities from the values of structured fields. Whatever is absent or not of its kind is left out."""
    found = []
    listed = (item for value in values for item in (value if isinstance(value, list) else [value]))
    for each in islice(dict.fromkeys(each.strip() for each in listed if isinstance(each, str)), MOST_LISTED):
        text = re.sub(r"\(uid=\d+\)$", "", each) if kind == "user" else each  # As PAM writes a name.
        if text.lower() in PLACEHOLDERS or len(text) > LONGEST_VALUE or not text.isprintable():
            continue
        if TOKEN.fullmatch(text):  # Pasted where a name belongs. An entity is shown and logged unredacted.
            continue
        network = as_network(text) if kind in ("ip", "host") else None
        if network:
            found.append(Entity("ip", str(network if network.num_addresses > 1 else network.network_address), acting))
        elif kind != "ip":
            found.append(Entity(kind, text, acting))
    return found


def distinct(entities: Iterable[Entity]) -> list[Entity]:
    first: dict[tuple[str, str], Entity] = {}
    for entity in entities:
        first.setdefault(entity.key, entity)
    return list(first.values())[:MOST_ENTITIES]
