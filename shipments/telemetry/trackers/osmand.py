import re
from collections.abc import Iterator

from shipments.telemetry.trackers.report import Report, iso_time, position_in


def translate(parameters: dict[str, str]) -> Iterator[Report]:
    at = parameters.get("timestamp")
    # The + of an offset that was not percent-encoded arrives as a space.
    at = at and re.sub(r"(?<=:\d\d) (?=\d\d:?\d\d$)", "+", at)
    lat, lng = (None, None) if parameters.get("valid") == "false" else position_in(parameters)
    yield Report(parameters.get("deviceid") or parameters["id"], iso_time(at), parameters, lat, lng)
