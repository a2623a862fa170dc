import hashlib
import hmac
from collections.abc import Callable, Iterator
from typing import Any

from secops import severity
from secops.entities import MOST_LISTED
from secops.intake.formats import alertmanager
from secops.intake.signal import Signal, items, required, text

SIGNATURE_HEADER = "X-Grafana-Alerting-Signature"
TIMESTAMP_HEADER = "X-Grafana-Alerting-Timestamp"


def parse(webhook: dict[str, Any]) -> Iterator[Signal]:
    if "alerts" in webhook or not {"ruleName", "ruleId"} & webhook.keys():
        yield from alertmanager.parse(webhook)
        return
    # Legacy alerting. Its recovery names no series, so the rule alone identifies the episode.
    title = required(webhook, "ruleName", "title")
    tags = [alertmanager.labels_of(each, "tags") for each in [webhook, *items(webhook, "evalMatches")[:MOST_LISTED]]]
    yield Signal(
        title=title,
        severity=severity.from_word(tags[0].get("severity")),
        entities=[entity for each in tags for entity in alertmanager.entities_in(each)],
        raw=webhook,
        description=text(webhook, "message"),
        own_id=f"{text(webhook, 'orgId')} {text(webhook, 'ruleId')} {title}",
        resolved=text(webhook, "state").lower() in ("ok", "paused"),
    )


def is_signed(body: bytes, header: Callable[[str], str], secret: str) -> bool:
    if timestamp := header(TIMESTAMP_HEADER):
        body = timestamp.encode() + b":" + body
    expected = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return hmac.compare_digest(expected.encode(), header(SIGNATURE_HEADER).lower().encode())
