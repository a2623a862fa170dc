import pytest

from tests.cold_chain import add_shipment


@pytest.fixture
def shipment(vaccine):
    """On the road for 70 minutes, so that fifteen five-minute readings end now."""
    return add_shipment()


@pytest.fixture
def long_trip(vaccine):
    return add_shipment("LONG", left_minutes_ago=1000)
