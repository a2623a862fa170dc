"""A browser that can only read.

Denying clicks is not enough: a GET can change state, and a page can send requests by itself. So Chromium runs with
JavaScript off and no network of its own. Each request that it wants is checked here and made on its behalf, which
also keeps the console's credentials and cookies out of it.
"""

import os
import re
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import unquote

import httpx
from django.conf import settings

from agents.actions import TargetError
from audit.refusals import Refused
from secops.consoles import http
from secops.redaction import redact

if TYPE_CHECKING:
    from playwright.sync_api import Page, Route

MOST_REQUESTS = 60
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
NO_NETWORK = "--host-resolver-rules=MAP * ~NOTFOUND"


class NoBrowser(Refused):
    pass


@dataclass(frozen=True)
class Allowlist:
    base_url: str
    patterns: Sequence[str]
    """Paths with their queries. A * stands for one path segment or one query value."""

    def permits(self, url: str) -> bool:
        rest = url.removeprefix(self.base_url)
        path = unquote(unquote(rest.partition("?")[0]))
        # A server may resolve these to a path that is not on the list.
        if (
            rest == url
            or ".." in path
            or re.search(r"[\\;?#]", path)
            or path.count("/") != rest.partition("?")[0].count("/")
        ):
            return False
        return any(re.fullmatch(re.escape(each).replace(r"\*", "[^/?&;#]*"), rest) for each in self.patterns)


@dataclass(frozen=True)
class FormLogin:
    path: str
    username: str
    password: str


@dataclass
class Visit:
    text: str = ""
    links: list[str] = field(default_factory=list)
    record: str | None = None
    screenshot: bytes = b""
    blocked: list[str] = field(default_factory=list)


def find_chromium() -> str | None:
    names = [settings.ENV.browser] if settings.ENV.browser else ["chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


class GuardedBrowser:
    def __init__(
        self, allowlist: Allowlist, client: httpx.Client, *, secret: str, login: FormLogin | None = None
    ) -> None:
        self.allowlist, self.client, self.secret, self.login = allowlist, client, secret, login
        self._visit, self._requests = Visit(), 0
        self._login_methods: set[str] = set()
        self._failure: Exception | None = None

    def visit(self, path: str) -> Visit:
        if not self.allowlist.permits(self.allowlist.base_url + path):
            raise Refused("That page is not on the console's allowlist.")
        # Playwright runs an event loop, beside which Django's ORM refuses to work.
        with self.client, ThreadPoolExecutor(1) as own_thread:
            return own_thread.submit(self._browse, self.allowlist.base_url + path).result()

    def _browse(self, url: str) -> Visit:
        from playwright.sync_api import Error, sync_playwright  # noqa: PLC0415 - only the triage worker needs it

        if not (chromium := find_chromium()):
            raise NoBrowser("Chromium was not found. Install it, or set SENTINEL_BROWSER.")
        with sync_playwright() as playwright:
            try:
                browser = playwright.chromium.launch(
                    executable_path=chromium,
                    args=[*QUIET, NO_NETWORK],
                    chromium_sandbox=os.geteuid() != 0,  # Chromium cannot sandbox itself as root.
                    env={name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ},
                )
            except Error as error:
                raise NoBrowser(f"Chromium did not start: {error.message[:200]}") from None
            try:
                context = browser.new_context(
                    java_script_enabled=False, service_workers="block", accept_downloads=False
                )
                context.set_default_timeout(http.SECONDS * 2000)
                context.route("**/*", self._serve)
                if self.login:
                    self._log_in(context.new_page(), self.login)
                return self._read(context.new_page(), url)
            except Error as error:
                cause = error.message.partition("\n")[0]  # The call log below it quotes what was typed.
                raise self._failure or TargetError(f"The page could not be read: {cause[:200]}") from None

    def _log_in(self, page: "Page", login: FormLogin) -> None:
        self._login_methods = {"GET", "POST"}
        page.goto(self.allowlist.base_url + login.path)
        page.locator("input[type=text], input[type=email], input:not([type])").first.fill(login.username)
        page.locator("input[type=password]").fill(login.password)
        with page.expect_request_finished(lambda request: request.method == "POST"):
            page.locator("input[type=password]").press("Enter")
        page.close()
        self._login_methods = set()

    def _read(self, page: "Page", url: str) -> Visit:
        page.goto(url)
        visit, record = self._visit, page.locator("script#record")
        # Again, because markup can spell a secret in ways that only rendering undoes.
        visit.text = redact(page.locator("body").inner_text(), [self.secret])
        visit.record = record.first.text_content() if record.count() else None
        links = page.locator("a[href]").evaluate_all("links => links.map(link => link.href)")
        visit.links = sorted(
            {each.removeprefix(self.allowlist.base_url) for each in links if self.allowlist.permits(each)}
        )
        visit.screenshot = page.screenshot(mask=[page.locator("input[type=password]")])
        return visit

    def _serve(self, route: "Route") -> None:
        request = route.request
        self._requests += 1
        is_login = bool(
            self.login
            and request.url == self.allowlist.base_url + self.login.path
            and request.method in self._login_methods
        )
        if (
            not (is_login or (request.method == "GET" and self.allowlist.permits(request.url)))
            or self._requests > MOST_REQUESTS
        ):
            self._visit.blocked.append(f"{request.method} {request.url[:200]}")
            route.abort("aborted")
            return
        try:
            if request.method == "POST":
                self._login_methods.discard("POST")
                headers = {"Content-Type": request.headers.get("content-type", ""), "Referer": request.url}
                http.fetch(self.client, "POST", request.url, content=request.post_data_buffer, headers=headers)
                route.fulfill(body="Logged in")  # Its cookie stays here, and its redirect is not followed.
                return
            response, body = http.fetch(self.client, "GET", request.url)
            if not response.is_success:  # A redirect too: its target was never checked.
                raise Refused(f"The console answered HTTP {response.status_code} {response.reason_phrase}.")
        except (Refused, TargetError) as failure:
            if request.is_navigation_request():
                self._failure = self._failure or failure
            route.abort("aborted")
            return
        content_type = response.headers.get("content-type", "text/plain").partition(";")[0]
        if request.is_navigation_request() and not is_login and not content_type.startswith("image/"):
            # Before it is drawn, so that the screenshot is clean too.
            body = redact(body.decode(response.encoding or "utf-8", errors="replace"), [self.secret]).encode()
            content_type += "; charset=utf-8"
        route.fulfill(body=body, content_type=content_type)
