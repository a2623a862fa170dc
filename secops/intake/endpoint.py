"""POST /api/v1/alerts/intake/ takes a sender's own payload, whatever its Content-Type."""

import re
from typing import Any

import msgspec
from prometheus_client import Counter

from audit import machines
from audit.machines import Call, GroupCommit, Keys, Reply
from secops.intake import episodes
from secops.intake.formats import grafana
from secops.models import AlertSource

PATH = "/api/v1/alerts/intake/"
ROUTES = re.compile(PATH)
MOST_WAITING_BYTES = 10_000_000
ALERTS = Counter("sentinel_alert_events", "Alert events posted.", ["outcome"])


def _write(deliveries: list[tuple[AlertSource, bytes]]) -> list[Reply]:
    receipts = episodes.receive_all(deliveries)
    ALERTS.labels("created").inc(sum(each.created for each in receipts))
    ALERTS.labels("repeated").inc(sum(each.repeated for each in receipts))
    return [_reply(each) for each in receipts]


def _reply(receipt: episodes.Receipt) -> Reply:
    if receipt.problems and not receipt.created + receipt.repeated:
        return Reply(400, {"detail": " ".join(receipt.problems)})
    return Reply(200, receipt)


keys = Keys(AlertSource)
commits = GroupCommit("alerts", _write, full_size=500_000)


async def serve(call: Call, route: re.Match[str]) -> Reply:
    if call.method != "POST":
        return machines.ONLY_POST
    if (source := await keys.holder(call)) is None:
        return machines.unauthorised("Send an alert source's key as `Authorization: Bearer KEY`.")
    if source.secret and not grafana.is_signed(call.body, call.header, source.secret):
        return machines.unauthorised(f"{grafana.SIGNATURE_HEADER} is missing or wrong.")
    if commits.waiting_size > MOST_WAITING_BYTES:
        return machines.NOT_STORED  # Alertmanager retries on a 5xx and on nothing else.
    return await commits.submit((source, call.body), size=len(call.body))


def describe_route(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    receipt = msgspec.json.schema_components([episodes.Receipt])[1]["Receipt"]
    result["paths"][PATH] = {
        "post": {
            "operationId": "alerts_intake_create",
            "description": "Store a sender's own payload, with its source's key.",
            "tags": ["alerts"],
            "security": [{"machineKey": []}],
            "requestBody": {"content": {"application/json": {"schema": {}}}},
            "responses": {"200": {"description": "Committed.", "content": {"application/json": {"schema": receipt}}}},
        }
    }
    return result
