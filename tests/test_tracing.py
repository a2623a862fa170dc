import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from langchain_core.tracers.langchain import wait_for_all_tracers
from langsmith import utils

from tests.cold_chain import add_shipment, report
from tests.payloads import WARMING
from tests.workers import work


class LangSmith(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.received += self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"{}")

    do_POST = do_PATCH = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def langsmith(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), LangSmith) as server:
        server.received = b""
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("LANGSMITH_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("LANGSMITH_API_KEY", "a-key")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
        server.shutdown()
    utils.get_env_var.cache_clear()


def test_a_run_is_traced_only_when_tracing_is_switched_on(vaccine, langsmith, monkeypatch):
    def traced(code):
        utils.get_env_var.cache_clear()
        report(add_shipment(code), WARMING)
        work()
        wait_for_all_tracers()
        return b"supervisor" in langsmith.received

    assert not traced("QUIET")
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    assert traced("TRACED")
