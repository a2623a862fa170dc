"""Any web console that an administrator has allowlisted, read through the guarded browser."""

from typing import Annotated, Literal
from urllib.parse import quote

import httpx
from pydantic import Field

from secops.consoles import http
from secops.consoles.base import Access, Adapter, Observation, Options, PageReader
from secops.consoles.browser import Allowlist, FormLogin, GuardedBrowser
from secops.entities import Entity, Kind
from secops.models import Alert

MOST_TEXT = 20_000
MOST_LINKS = 40
Path = Annotated[str, Field(pattern=r"^/")]


class ConsoleOptions(Options):
    lookups: dict[Kind, Path] = {}
    """The page for each kind of entity, with {value} in it."""
    allow: list[Path] = []
    login: Literal["none", "bearer", "basic", "form"] = "none"
    login_path: Path = "/login"


class Pages(PageReader):
    tells = "The text of a page in a web console."

    def __init__(self, access: Access) -> None:
        super().__init__(access)
        self.kinds = tuple(access.options.lookups)

    def look_up(self, entity: Entity, alert: Alert) -> Observation:
        return self.open_page(self.access.options.lookups[entity.kind].replace("{value}", quote(entity.value, safe="")))

    def open_page(self, path: str) -> Observation:
        # A page is free text, so it yields no entities and no hints: nothing on it can become a target.
        visit = self._browser().visit(path)
        data = {
            "text": visit.text[:MOST_TEXT],
            "links": visit.links[:MOST_LINKS],
            "blocked": visit.blocked[:MOST_LINKS],
        }
        return Observation(
            f"Read {path}: {' '.join(visit.text[:400].split())[:160]}", data, screenshot=visit.screenshot
        )

    def _browser(self) -> GuardedBrowser:
        options = self.access.options
        secret = "" if options.login == "none" else self.access.secret
        username, _, password = secret.partition(":")
        patterns = [*options.allow, *(each.replace("{value}", "*") for each in options.lookups.values())]
        return GuardedBrowser(
            Allowlist(str(httpx.URL(self.access.url)), patterns),
            http.connect(
                http.bearer(secret) if options.login == "bearer" else None,
                (username, password) if options.login == "basic" else None,
            ),
            secret=secret if options.login == "bearer" else password,
            login=FormLogin(options.login_path, username, password) if options.login == "form" else None,
        )


WEB_CONSOLE = Adapter("Web console, read in a guarded browser", Pages, options=ConsoleOptions)
