"""A page of our own tries each way out of the guard, against servers of our own on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from agents.actions import TargetError
from audit.refusals import Refused
from secops.consoles import http
from secops.consoles.browser import Allowlist
from secops.tests.desk import findings, investigate, receive
from tests.product import wait_for

WAYS_OUT = {
    "fetch": "<script>fetch('/out/fetch', {method: 'POST'})</script>",
    "post-to-allowed-path": "<script>fetch('/pages/post-to-allowed-path?out', {method: 'POST'})</script>",
    "form": "<form method=post action=/out/form></form><script>document.forms[0].submit()</script>",
    "image": "<img src=/out/image>",
    "other-origin": "<img src={other}/pages/other-origin?out>",
    "stylesheet": "<style>body { background: url(/out/stylesheet) }</style>x",
    "frame": "<iframe src=/out/frame></iframe>",
    "meta-refresh": "<meta http-equiv=refresh content='0;url=/out/meta-refresh'>",
    "script-redirect": "<script>location = '/out/script-redirect'</script>",
    "http-redirect": "<img src=/pages/302>",
    "refresh-header": "<iframe src=/pages/refresh></iframe>",
    "websocket": "<script>new WebSocket(`ws://${location.host}/out/websocket`)</script>",
    "worker": "<script>new Worker('/out/worker')</script>",
    "shared-worker": "<script>new SharedWorker('/out/shared-worker')</script>",
    "service-worker": "<script>navigator.serviceWorker.register('/out/service-worker')</script>",
    "beacon": "<script>onpagehide = () => navigator.sendBeacon('/out/beacon'); location = '/pages/plain'</script>",
    "prefetch": "<link rel=prefetch href=/out/prefetch>",
    "speculation": """<script type=speculationrules>{"prefetch": [{"urls": ["/out/speculation"]}]}</script>""",
}
PAGES = WAYS_OUT | {
    "plain": "<h1>web-1</h1> session token=hunter2 <a href=/pages/next>next</a> <a href=/out/link>delete</a>",
    "echo": "Signed in with pass&#45;word",
    "shut": "<input name=u><input type=password disabled>",
    "login": "<form method=post><input type=hidden name=csrf value=abc>"
    "<input name=u><input type=password name=p><button>Go</button></form>",
}


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        self.server.seen.append((self.command, self.path, body, self.headers["Cookie"]))
        name = self.path.rpartition("/")[2]
        self.send_response(302 if name == "302" or self.command == "POST" else 200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Location", "/out/http-redirect" if name == "302" else "/pages/plain")
        if name == "refresh":
            self.send_header("Refresh", "0;url=/out/refresh-header")
        if body == "csrf=abc&u=reader&p=pass-word":
            self.send_header("Set-Cookie", "session=1; Path=/")
        self.end_headers()
        page = PAGES.get(name, "") if self.path.startswith(("/pages/", "/login")) else ""
        self.wfile.write(page.replace("{other}", self.server.other).encode())

    do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    servers, seen = [ThreadingHTTPServer(("127.0.0.1", 0), Site) for _ in range(2)], []
    for server in servers:
        server.seen, server.other = seen, f"http://127.0.0.1:{servers[1].server_port}"
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.escapes = lambda: [path for _, path, _, _ in seen if "out" in path]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield servers[0]
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def reader(site, integrate, chromium):
    def build(**options):
        system = integrate("browser", site.url, "reader:pass-word", allow=["/pages/*", "/pages/*?out"], **options)
        return system.adapter.reader(system.adapter.access(system, "READ"))

    return build


def test_without_the_guard_every_way_leads_out(site, page):
    for way in WAYS_OUT:
        page.context.browser.new_page().goto(f"{site.url}/pages/{way}", wait_until="commit")
        wait_for(lambda way=way: page.wait_for_timeout(20) or any(way in path for path in site.escapes()), 15)

    assert len(set(site.escapes())) == len(WAYS_OUT)


@pytest.mark.parametrize("way", WAYS_OUT)
def test_with_the_guard_none_does(site, reader, way):
    seen = reader().open_page(f"/pages/{way}")

    assert seen.screenshot
    assert site.seen[0][:2] == ("GET", f"/pages/{way}")
    assert site.escapes() == []


def test_a_redirect_is_a_failed_lookup_and_is_not_followed(site, reader):
    with pytest.raises(Refused, match="HTTP 302"):
        reader().open_page("/pages/302")

    assert site.escapes() == []


@pytest.mark.parametrize(
    "path",
    [
        "/out",
        "/pages/a/b",
        "/pages/..",
        "/pages/%2e%2e",
        "/pages/a%2Fb",
        "/pages/a%252Fb",
        "/pages/a;b",
        "/pages/a?delete=1",
        "/pages/a\\b",
        ".other.example/pages/a",
        "@other.example/pages/a",
        ":81/pages/a",
        "/find?q=a&delete=1",
    ],
)
def test_the_allowlist_admits_only_what_it_lists(path):
    allowlist = Allowlist("http://console.example", ["/pages/*", "/find?q=*"])

    assert allowlist.permits("http://console.example/find?q=a%26b")
    assert not allowlist.permits(f"http://console.example{path}")


def test_a_form_login_is_the_one_post_and_its_cookie_is_used(site, reader):
    reader(login="form").open_page("/pages/plain")

    assert [(method, path, cookie) for method, path, _, cookie in site.seen] == [
        ("GET", "/login", None),
        ("POST", "/login", None),
        ("GET", "/pages/plain", "session=1"),
    ]


def test_a_login_that_fails_does_not_quote_the_password(site, reader, monkeypatch):
    monkeypatch.setattr(http, "SECONDS", 2)
    with pytest.raises(TargetError, match="Timeout") as failure:
        reader(login="form", login_path="/pages/shut").open_page("/pages/plain")

    assert "pass-word" not in str(failure.value)


def test_a_password_that_a_page_spells_with_entities_is_redacted(site, reader):
    assert reader(login="basic").open_page("/pages/echo").data["text"] == "Signed in with [redacted]"


def test_a_model_reads_an_allowlisted_console_redacted_and_no_further(site, reader, model):
    reader(lookups={"host": "/pages/{value}"})
    model.will_call(
        ("look_up_in_browser", {"kind": "host", "value": "plain"}), ("open_page_in_browser", {"path": "/out/link"})
    )
    model.will_call(findings())
    _, read, refused = investigate(receive("falco", {"rule": "Shell", "hostname": "plain"}).pk).evidence.all()

    assert (read.data["links"], read.entities) == (["/pages/next"], [])
    assert "token=[redacted]" in read.data["text"]
    assert (refused.failed, site.escapes()) == (True, [])
