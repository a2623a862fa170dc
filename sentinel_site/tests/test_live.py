import asyncio
import json

import pytest
from channels.db import database_sync_to_async
from django.db import transaction

from audit import log
from sentinel_site.live import consumers, feeds, stream, topics
from shipments import journeys
from tests.cold_chain import add_shipment, report
from tests.racing import in_another_connection
from tests.sockets import CLOSED_OUT, FEED, bearer, cookie, listening, until

pytestmark = pytest.mark.django_db(transaction=True)
in_database = database_sync_to_async


@pytest.fixture
def shipment(vaccine):
    return add_shipment()


@pytest.fixture
def viewer(staff):
    return staff("viewer")


async def test_a_page_gets_every_part_and_then_only_what_changes(shipment, viewer):
    await in_database(report)(shipment, [5])
    async with listening("/live/home/", await in_database(cookie)(viewer)) as page:
        parts = {}
        while not {"fleet", "counts", "truck:LOAD"} <= parts.keys():
            parts |= await page.receive_json_from(10)
        assert "csrf" not in json.dumps(parts)

        await in_database(journeys.cancel)(shipment, reason="<b>spoilt</b>", actor="tester")
        news = {}
        while not {"events", "truck:LOAD"} <= news.keys():
            news |= await page.receive_json_from(10)
    assert "&lt;b&gt;spoilt" in news["events"]
    assert news["truck:LOAD"] is None
    assert "held" not in news


async def test_another_sites_page_cannot_borrow_a_session(viewer, settings):
    settings.CORS_ALLOWED_ORIGINS = ["https://portal.example"]
    for origin in (b"https://elsewhere.example", b"http://localhost:9999", b"https://portal.example", b"null"):
        async with listening(FEED, await in_database(cookie)(viewer), origin=origin) as socket:
            assert await socket.receive_output(10) == CLOSED_OUT


async def test_a_token_works_as_a_subprotocol_from_a_listed_origin_and_never_in_the_url(viewer, settings):
    settings.CORS_ALLOWED_ORIGINS = ["https://portal.example"]
    token = bearer(viewer)[1].decode().split()[1]
    async with listening(FEED, origin=b"https://portal.example", subprotocols=["bearer", token]) as socket:
        assert (await socket.receive_json_from(10))["type"] == "heartbeat"
    async with listening(FEED, origin=b"https://elsewhere.example", subprotocols=["bearer", token]) as socket:
        assert await socket.receive_output(10) == CLOSED_OUT
    async with listening(f"{FEED}?token={token}") as socket:
        assert await socket.receive_output(10) == CLOSED_OUT


@pytest.mark.parametrize("credential", [cookie, bearer])
async def test_heartbeats_go_on_until_the_account_is_disabled(viewer, credential, django_user_model, monkeypatch):
    monkeypatch.setattr(consumers, "HEARTBEAT_SECONDS", 0.05)
    async with listening(FEED, await in_database(credential)(viewer)) as socket:
        assert [(await socket.receive_json_from(10))["type"] for _ in range(3)] == ["heartbeat"] * 3
        await django_user_model.objects.aupdate(is_active=False)
        async with asyncio.timeout(10):
            while (last := await socket.receive_output(10))["type"] == "websocket.send":
                pass
    assert last == CLOSED_OUT


async def test_the_feed_carries_one_shipment_when_asked_and_no_security_data(shipment, viewer):
    other = await in_database(add_shipment)("OTHER")
    async with (
        listening(f"{FEED}?shipment=LOAD", bearer(viewer)) as narrow,
        listening(FEED, bearer(viewer)) as wide,
    ):
        for socket in (narrow, wide):
            await until(socket, type="state")
        await in_database(log.record)("alert:1", "alert.received", "A secret.")
        await in_database(report)(other, [9])
        await in_database(report)(shipment, [9.5])
        await until(narrow, type="state", temp_c=9.5)
        await in_database(journeys.cancel)(shipment, reason="spoilt", actor="tester")
        heard, all_heard = [await until(each, action="shipment.cancelled") for each in (narrow, wide)]
        if not any(each.get("journey") == "cancelled" for each in heard):
            await until(narrow, type="state", journey="cancelled")

    assert {each.get("shipment") for each in heard} == {"LOAD"}
    assert {each["shipment"] for each in all_heard if each.get("action") == "excursion.opened"} == {"LOAD", "OTHER"}
    assert "secret" not in json.dumps(all_heard)


def test_an_event_that_commits_after_a_later_one_is_still_sent_once(shipment):
    other, events = add_shipment("OTHER"), stream.NewEvents("shipment")

    def summaries():
        return [each["summary"] for each in in_another_connection(events).values()]

    with transaction.atomic():
        log.record(shipment, "test", "slow")
        in_another_connection(lambda: log.record(other, "test", "quick"))
        assert summaries() == ["quick"]
    assert summaries() == ["slow"]
    assert summaries() == []


async def test_much_news_reaches_every_viewer_as_one_text_and_lets_other_work_in():
    heard, topic = [], feeds.Topic("large", lambda: dict.fromkeys(map(str, range(feeds.PARTS_AT_ONCE + 1)), 1))
    viewers = [lambda news: news.parts and heard.append(news.text) for _ in range(3)]
    for viewer in viewers:
        feeds.join(topic, viewer)
    counts = set()
    async with asyncio.timeout(10):
        while len(heard) < 3:
            counts.add(len(heard))
            await asyncio.sleep(0)
    for viewer in viewers:
        feeds.leave(topic, viewer)

    assert counts == {0, 1, 2}
    assert heard[0] is heard[1] is heard[2]


async def test_a_slow_reader_skips_to_the_newest_and_one_far_behind_is_sent_away(viewer, monkeypatch):
    async with listening("/live/alarms/", await in_database(cookie)(viewer)) as page:
        await page.receive_json_from(10)
        [offer] = feeds._feeds[(await in_database(topics.alarms)(viewer)).name].viewers
        for number in range(100):
            offer(feeds.News({"part": number}))
        heard = [each["part"] for each in await until(page, part=99) if "part" in each]
        assert heard == sorted(heard)
        assert len(heard) <= consumers.MOST_UNSENT_NEWS

        monkeypatch.setattr(consumers, "MOST_UNSENT_PARTS", 10)
        for number in range(100):
            offer(feeds.News({str(number): number}))
        assert await page.receive_output(10) == {"type": "websocket.close", "code": consumers.TRY_AGAIN_LATER}
