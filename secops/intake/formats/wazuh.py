from bisect import bisect
from collections.abc import Iterator
from typing import Any

from secops import severity
from secops.entities import named
from secops.intake.signal import Signal, dig, moment, required, text, whole_number
from secops.severity import Severity

LEVELS_FROM = [3, 7, 12, 15]  # Where low, medium, high and critical begin.


def parse(document: dict[str, Any]) -> Iterator[Signal]:
    """Version 4 has `rule.description` and a numeric level, version 5 `wazuh.rule.title` and a word."""
    alert = dig(document, "_source", "all_fields") or document
    level = dig(alert, "rule.level", "wazuh.rule.level")
    number, own_id = whole_number(level), text(alert, "id", "wazuh.event.id")
    agent, rule = dig(alert, "agent.name", "wazuh.agent.name"), text(alert, "rule.id", "wazuh.rule.id")
    users = ("data.srcuser", "data.dstuser", "data.win.eventdata.targetUserName", "user.name", "related.user")
    yield Signal(
        title=required(alert, "rule.description", "wazuh.rule.title"),
        severity=severity.from_word(level) if number is None else Severity(1 + bisect(LEVELS_FROM, number)),
        entities=[
            *named("ip", dig(alert, "data.srcip", "data.win.eventdata.ipAddress", "source.ip"), acting=True),
            *named("host", agent),
            *named("ip", dig(alert, "agent.ip", "wazuh.agent.ip"), dig(alert, "data.dstip", "destination.ip")),
            *named("user", *(dig(alert, path) for path in users)),
        ],
        raw=document,
        at=moment(dig(alert, "timestamp", "@timestamp")),
        description=text(alert, "full_log", "event.original", "message"),
        # An id is a time and a file offset, which the nodes of a cluster can share.
        own_id=own_id and f"{own_id} {agent} {rule}",
    )
