from contextlib import contextmanager
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from tests.product import free_port


class Mailbox(list):
    down = False

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.down:
            return "451 Try again later"
        self.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@contextmanager
def smtp_server():
    """A real SMTP server on loopback, and the Apprise URL that reaches each member of a role through it."""
    mailbox, port = Mailbox(), free_port()
    mailbox.port = port
    mailbox.url = f"mailto://127.0.0.1:{port}?from=sentinel@example.org&to={{email}}"
    server = Controller(mailbox, hostname="127.0.0.1", port=port)
    server.start()
    try:
        yield mailbox
    finally:
        server.stop()
