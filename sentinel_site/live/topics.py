"""What each live page shows to a given user. None means that the user may not see that page."""

from collections.abc import Callable
from functools import partial
from typing import Any

from secops import panels as security
from secops.models import Alert
from sentinel_site.live.feeds import Topic
from sentinel_site.notifications import views as notifications
from sentinel_site.notifications.models import events_visible_to
from shipments import dashboard, mapping, panels
from shipments.models import Shipment
from shipments.views import simulation

CARGO, SECURITY = "shipments.view_shipment", "secops.view_alert"

# What needs a person is cheap to render and has a topic of its own, so that a large fleet never delays it.
NEEDS = Topic("needs", dashboard.of_needs, ["shipment"], every_seconds=2, rest=1)
FLEET = Topic("fleet", dashboard.of_fleet, every_seconds=1, rest=9)
TRUCKS = Topic("trucks", mapping.of_fleet, rest=12)
PLACES = Topic("places", mapping.of_places, ["warehouse", "hazard"], every_seconds=5)
SECURITY_NEEDS = Topic("security needs", security.of_home, ["alert"], every_seconds=2, rest=9)


def alarms(user: Any) -> Topic:
    events = events_visible_to(user)
    return Topic(f"alarms {events}", partial(notifications.panels, events), ["shipment", "alert"], every_seconds=3)


def home_panels(user: Any) -> list[Topic]:
    return ([NEEDS, FLEET] if user.has_perm(CARGO) else []) + ([SECURITY_NEEDS] if user.has_perm(SECURITY) else [])


def _home(user: Any) -> list[Topic]:
    return home_panels(user) + ([TRUCKS, PLACES] if user.has_perm(CARGO) else [])


def _shipment(user: Any, pk: int) -> list[Topic] | None:
    if not (user.has_perm(CARGO) and Shipment.objects.filter(pk=pk).exists()):
        return None
    name, version = f"shipment.{pk}", partial(panels.shipment_version, pk)
    return [
        Topic(name, partial(panels.of_shipment, pk), [name], version),
        Topic(f"{name} map", partial(mapping.of_shipment, pk), [name], version),
    ]


def _alert(user: Any, pk: int) -> list[Topic] | None:
    if not (user.has_perm(SECURITY) and Alert.objects.filter(pk=pk).exists()):
        return None
    return [Topic(f"alert.{pk}", partial(security.of_alert, pk), [f"alert.{pk}"])]


def _needing(permission: str, *topics: Topic) -> Callable[[Any], list[Topic] | None]:
    return lambda user: list(topics) if user.has_perm(permission) else None


PAGES: dict[str, Callable[..., list[Topic] | None]] = {
    "alarms": lambda user: [],
    "home": _home,
    "map": _needing(CARGO, TRUCKS, PLACES),
    "shipments/<int:pk>": _shipment,
    "simulation": _needing("shipments.run_simulator", Topic("simulation", simulation.panels, ["simulator"])),
    "security": _needing(SECURITY, Topic("desk", security.of_desk, ["alert"])),
    "containments": _needing(SECURITY, Topic("containments", security.of_containments, ["remediationpolicy"])),
    "alerts/<int:pk>": _alert,
}
