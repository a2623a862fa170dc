import asyncio
from unittest.mock import Mock, call

from sentinel_site.packets import JoiningTransport


def test_a_turns_writes_leave_as_one_and_before_any_close():
    socket = Mock(is_closing=lambda: False)

    async def answer_twice():
        transport = JoiningTransport(socket)
        for part in (b"head ", b"body"):
            transport.write(part)
        await asyncio.sleep(0)
        transport.write(b"last")
        transport.close()
        await asyncio.sleep(0)

    asyncio.run(answer_twice())

    assert socket.mock_calls == [call.write(b"head body"), call.write(b"last"), call.close()]
