"""Other makers' formats, each a thin translation into the readings of the one ingest path."""

import json
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl

from shipments.models import Device
from shipments.rules.units import to_celsius
from shipments.telemetry import payload
from shipments.telemetry.trackers import osmand, things_stack, thingsboard, traccar
from shipments.telemetry.trackers.report import Report, number

Translator = Callable[[Any], Iterable[Report]]
TRANSLATORS: dict[str, Translator] = {
    "traccar": traccar.translate,
    "osmand": osmand.translate,
    "things-stack": things_stack.translate,
    "thingsboard": thingsboard.translate,
}


def read(format_name: str, *, body: bytes, query: str) -> list[Report]:
    try:
        if format_name == "osmand":
            content = dict(parse_qsl(f"{query}&{body.decode(errors='replace')}", max_num_fields=500))
        else:
            content = json.loads(body)
        return payload.listed(list(islice(TRANSLATORS[format_name](content), payload.MAX_BATCH + 1)))
    except KeyError as error:
        raise payload.Unreadable(f"This is not {format_name}'s format: it has no {error}.") from None
    except (AttributeError, RecursionError, TypeError, ValueError) as error:
        raise payload.Unreadable(f"This is not {format_name}'s format: {error}.") from None


def devices_named(serials: Iterable[str]) -> dict[str, Device]:
    return Device.objects.in_bulk([serial for serial in serials if serial.isprintable()], field_name="serial")


def as_reading(report: Report, devices: Mapping[str, Device]) -> dict[str, Any] | None:
    """In the public payload's form, by the device's field, unit and scale. None if it holds no temperature."""
    device = devices.get(report.device) or Device()

    def celsius(fields: Iterable[str]) -> Any:
        value = next((number(found) for name in fields if (found := report.value(name)) is not None), None)
        return to_celsius(value * device.scale, device.unit) if isinstance(value, float) else value

    temp_c = celsius([device.temperature_field] if device.temperature_field else report.usual_fields)
    if temp_c is None:
        return None
    position = {"lat": number(report.lat), "lng": number(report.lng)}
    return {
        "device": report.device,
        "at": report.at,
        "temp_c": temp_c,
        "ambient_c": celsius([device.ambient_field]),
        **position,
    }
