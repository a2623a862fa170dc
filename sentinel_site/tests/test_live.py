import pytest
from channels.db import database_sync_to_async
from channels.testing import WebsocketCommunicator

from sentinel_site.live import consumers, feeds
from sentinel_site.routing import application
from shipments import journeys
from tests.cold_chain import add_shipment

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def shipment(vaccine):
    return add_shipment()


@pytest.fixture
def sessions(client, staff):
    found = {}
    for role in ("viewer", "analyst"):
        client.cookies.clear()
        client.force_login(staff(role))
        found[role] = client.cookies["sessionid"].value
    return found


def socket(session, origin=b"http://localhost", path="/live/fleet/"):
    return WebsocketCommunicator(application, path, [(b"origin", origin), (b"cookie", f"sessionid={session}".encode())])


async def test_a_viewer_gets_a_full_render_and_then_only_what_an_event_changes(shipment, sessions, monkeypatch):
    monkeypatch.setattr(feeds, "LOOK_EVERY_SECONDS", 600)  # So only the announcement can bring the news.
    viewer = socket(sessions["viewer"])
    await viewer.connect()
    first = await viewer.receive_from(10)
    assert 'id="fleet"' in first
    assert 'id="places"' in first
    assert "csrf" not in first

    await database_sync_to_async(journeys.cancel)(shipment, reason="<b>spoilt</b>", actor="tester")
    news = await viewer.receive_from(10)
    assert "&lt;b&gt;spoilt" in news
    assert 'id="places"' not in news
    await viewer.disconnect()


@pytest.mark.parametrize("who", ["stranger", "analyst"])
async def test_someone_who_may_not_see_the_fleet_is_closed_out(sessions, who):
    outsider = socket(sessions.get(who, "nothing"))
    await outsider.connect()

    assert await outsider.receive_output(10) == {"type": "websocket.close", "code": 1008}
    await outsider.disconnect()


async def test_another_sites_page_cannot_borrow_a_session(sessions):
    connected, _ = await socket(sessions["viewer"], origin=b"https://elsewhere.example").connect()

    assert not connected


async def test_a_disabled_account_loses_its_feed(sessions, django_user_model, monkeypatch):
    monkeypatch.setattr(consumers, "RECHECK_ACCESS_SECONDS", 0.05)
    viewer = socket(sessions["viewer"])
    await viewer.connect()
    await viewer.receive_from(10)
    await django_user_model.objects.aupdate(is_active=False)

    assert await viewer.receive_output(10) == {"type": "websocket.close", "code": 1008}
    await viewer.disconnect()
