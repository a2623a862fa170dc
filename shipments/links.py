"""The signed links by which a store and a driver answer a diversion, with no login."""

from datetime import timedelta

from django.core import signing
from django.urls import reverse

from shipments.models import Diversion, DiversionStatus, Shipment

PARTIES = ("store", "driver")
LINK_LASTS = timedelta(hours=12)
SALT = "handover"


def path_for(diversion: Diversion, party: str) -> str:
    return reverse("handover_link", args=[signing.dumps([diversion.pk, party], salt=SALT)])


def of_shipment(shipment: Shipment, *, site: str) -> dict[str, str]:
    diversion = shipment.diversions.filter(status=DiversionStatus.EN_ROUTE).first()
    return {party: site + path_for(diversion, party) for party in PARTIES} if diversion else {}


def read(token: str) -> tuple[int, str] | None:
    """The diversion's id and the party, unless the token is forged or too old."""
    try:
        pk, party = signing.loads(token, salt=SALT, max_age=LINK_LASTS)
    except signing.BadSignature:
        return None
    return pk, party
