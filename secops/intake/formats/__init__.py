"""One parser for each sender: from one JSON document to its signals."""

from collections.abc import Callable, Iterable
from typing import Any

from secops.intake.formats import alertmanager, crowdsec, falco, grafana, ocsf, suricata, wazuh
from secops.intake.signal import Signal

PARSERS: dict[str, Callable[[dict[str, Any]], Iterable[Signal]]] = {
    "alertmanager": alertmanager.parse,
    "grafana": grafana.parse,
    "crowdsec": crowdsec.parse,
    "wazuh": wazuh.parse,
    "suricata": suricata.parse,
    "falco": falco.parse,
    "ocsf": ocsf.parse,
}
