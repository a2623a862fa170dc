import asyncio
import socket

from channels_redis.pubsub import RedisPubSubChannelLayer

from sentinel_site.live import announcements


async def test_announcements_do_not_pile_up_behind_a_broker_that_hangs(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        layer = RedisPubSubChannelLayer(hosts=[silent.getsockname()])
        monkeypatch.setattr(announcements, "get_channel_layer", lambda: layer)
        monkeypatch.setattr(announcements, "STALE_AFTER_SECONDS", 0.1)
        sending = asyncio.gather(*(announcements._send("shipment:1") for _ in range(50)), return_exceptions=True)
        outcomes = await asyncio.wait_for(sending, 4)
        await layer.flush()

    assert {type(each) for each in outcomes} == {TimeoutError}
