import pytest
from django.core.exceptions import ValidationError

from sentinel_site.notifications.models import Notice
from shipments import gazetteer, hazards, journeys
from shipments.models import Hazard
from tests.cold_chain import add_shipment, add_store, report

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("typed", "place"),
    [
        (" sao  PAULO ", ("São Paulo", -23.547, -46.636)),
        ("Ward 3 (east) (-1.5, 36)", ("Ward 3 (east)", -1.5, 36)),
        ("18.52,73.86", ("18.52,73.86", 18.52, 73.86)),
    ],
)
def test_a_place_is_found_as_people_type_it(typed, place):
    assert gazetteer.find(typed)[:3] == pytest.approx(place, abs=0.01)


@pytest.mark.parametrize(
    ("typed", "cause"), [("London", "town in CA"), ("Atlantis 9", "No place"), ("95, 10", "latitude")]
)
def test_a_place_is_never_guessed(typed, cause):
    with pytest.raises(ValidationError, match=cause):
        gazetteer.find(typed)


def test_your_own_store_is_suggested_before_a_town():
    add_store("P", name="Pune depot")
    suggestions = gazetteer.suggest("pune")

    assert [each.name for each in suggestions[:2]] == ["Pune depot", "Pune"]
    assert gazetteer.find(str(suggestions[0]))[:3] == suggestions[0][:3]


def test_a_hazard_on_the_route_warns_until_the_truck_is_past_it(shipment):
    flood = {"kind": "flood", "radius_km": 20, "severity": 1}
    Hazard.objects.create(name="Ahead", lat=17, lng=74.5, **flood)
    Hazard.objects.create(name="Behind", lat=18.4, lng=73.4, **flood)
    Hazard.objects.create(name="Simulated", lat=17.5, lng=74.2, simulated=True, **flood)
    report(shipment, [5])
    hazards.warn_trucks()
    hazards.warn_trucks()
    assert Notice.objects.ringing().get().body == "Hazard ahead. Its route leads into “Ahead”."

    report(shipment, [5], from_minute=65, lat=16.6, lng=74.8)
    hazards.warn_trucks()
    assert not Notice.objects.ringing()


def test_an_earlier_shipment_cannot_quietly_move_a_town(vaccine):
    mistake = add_shipment(to={"name": "Pune", "lat": 73.85, "lng": 18.52})
    with pytest.raises(ValidationError, match="Several places"):
        gazetteer.find("Pune")

    journeys.cancel(mistake, reason="Wrong place.", actor="tester")
    assert gazetteer.find("Pune").lat == 18.52
