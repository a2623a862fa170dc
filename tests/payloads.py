"""Shipments, stores, readings and alerts in the forms that the public API takes."""

from datetime import UTC, datetime, timedelta

MUMBAI = {"name": "Mumbai", "lat": 19.076, "lng": 72.878}
BENGALURU = {"name": "Bengaluru", "lat": 12.972, "lng": 77.595}
ON_THE_ROAD = {"lat": 17.8, "lng": 74.0}
WARMING = [6.5] * 6 + [6.7, 6.9, 7.1, 7.3, 7.5, 7.7, 7.9, 8.1, 8.3]


def shipment_body(code, **changes):
    body = {"code": code, "product": "vaccine-2-8", "units": 100, "origin": MUMBAI, "destination": BENGALURU}
    return body | {"devices": [code]} | changes


def store_body(code, lat=17.7, lng=74.0, **changes):
    body = {"code": code, "name": f"{code} store", "lat": lat, "lng": lng, "min_temp_c": 2, "max_temp_c": 8}
    return body | {"capacity_units": 1000} | changes


def trace(device, temps, *, start, every=5, **extras):
    """A reading every few minutes from `start`. None is a missed one."""
    times = [start + timedelta(minutes=every * index) for index in range(len(temps))]
    return [
        {"device": device, "at": at.isoformat(), "temp_c": temp, "ambient_c": 34, **ON_THE_ROAD, **extras}
        for at, temp in zip(times, temps, strict=True)
        if temp is not None
    ]


def minutes_ago(minutes):
    return datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=minutes)


def logger_export(temps, *, start, every=5):
    """A CSV on the clock of `start`'s zone, which it does not state."""
    times = (
        (start.astimezone(UTC) + timedelta(minutes=every * index)).astimezone(start.tzinfo)
        for index in range(len(temps))
    )
    rows = (f"{at:%Y-%m-%d %H:%M:%S},{temp}" for at, temp in zip(times, temps, strict=True))
    return "\n".join(["Serial number,LOG-1", "Time,Temperature (°C)", *rows]).encode()


def brute_force(address="203.0.113.9", **changes):
    meta = [{"key": "machine", "value": "web-1"}, {"key": "target_user", "value": "clerk"}]
    alert = {"scenario": "crowdsecurity/ssh-bf", "events_count": 6, "events": [{"meta": meta}]}
    return [alert | {"source": {"scope": "Ip", "value": address}, "stop_at": "2027-01-04T09:00:00Z"} | changes]
