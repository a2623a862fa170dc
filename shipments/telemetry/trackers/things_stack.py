from collections.abc import Iterator
from typing import Any

from shipments.telemetry.trackers.report import Report, position_in


def translate(webhook: Any) -> Iterator[Report]:
    ids, uplink = webhook["end_device_ids"], webhook.get("uplink_message") or {}
    values = uplink.get("decoded_payload") or {}
    # rx_metadata holds the gateway's place, not the truck's.
    yield Report(str(ids["dev_eui"]).upper(), webhook["received_at"], values, *position_in(values))
