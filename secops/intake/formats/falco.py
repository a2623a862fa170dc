from collections.abc import Iterator
from typing import Any

from secops import severity
from secops.entities import named
from secops.intake.signal import Signal, dig, moment, required, text


def parse(event: dict[str, Any]) -> Iterator[Signal]:
    fields = event.get("output_fields")
    container = dig(fields, "k8s.pod.name", "container.name", "container.id")
    yield Signal(
        title=required(event, "rule"),
        severity=severity.from_word(event.get("priority")),
        entities=[
            *named("host", event.get("hostname")),
            *named("user", dig(fields, "user.name"), dig(fields, "ka.user.name")),
            *named("container", None if container == "host" else container),
            *named("ip", *(dig(fields, name) for name in ("fd.rip", "fd.sip", "fd.cip"))),
        ],
        raw=event,
        at=moment(event.get("time")),
        description=text(event, "output"),
    )
