"""What an adapter is: a reader for the investigator, and a remediator that only the executor ever gets."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlsplit

import pydantic
from django.core.exceptions import ValidationError
from msgspec import Struct

from agents.actions import TargetError
from agents.models import Approval
from audit.refusals import Refused
from secops.entities import Entity, Kind
from secops.models import Alert, Integration

Stance = Literal["threat", "benign", "false_alarm", "contained"]


class Hint(Struct, frozen=True):
    """What one structured fact says about an entity. The rule-based investigator adds these up."""

    entity: Entity
    stance: Stance
    text: str
    weight: int = 1
    """1 is suggestive; 2 is enough on its own."""


@dataclass
class Observation:
    summary: str
    data: Any = field(default_factory=dict)
    entities: list[Entity] = field(default_factory=list)
    """From structured fields only: an entity can become an action's target."""
    hints: list[Hint] = field(default_factory=list)
    screenshot: bytes | None = None


class Options(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid")


@dataclass(frozen=True)
class Access:
    """One integration's address and options, with one of its two credentials."""

    url: str
    options: Any
    variable: str

    @property
    def optional_secret(self) -> str:
        return os.environ.get(self.variable, "")

    @property
    def secret(self) -> str:
        if not self.optional_secret:
            raise Refused(f"{self.variable} is not set in this worker's environment.")
        return self.optional_secret


class Reader(ABC):
    """Its methods raise TargetError or Refused when a lookup fails."""

    kinds: tuple[Kind, ...]
    tells: str

    def __init__(self, access: Access) -> None:
        self.access = access

    @abstractmethod
    def look_up(self, entity: Entity, alert: Alert) -> Observation: ...


class PageReader(Reader):
    """A reader that can also open a page that the investigator names."""

    @abstractmethod
    def open_page(self, path: str) -> Observation: ...


class Remediator(ABC):
    """Carries out one approval. Refused means that nothing was done; TargetError that something may have been."""

    def __init__(self, access: Access, approval: Approval) -> None:
        self.access, self.target, self.parameters = access, approval.target, approval.parameters

    @abstractmethod
    def send(self, tag: str) -> None: ...

    @abstractmethod
    def is_in_place(self, tag: str) -> bool: ...

    @abstractmethod
    def undo(self, tag: str) -> None:
        """Remove what was made under this tag, and nothing else."""


@contextmanager
def before_sending() -> Iterator[None]:
    """Around a login or a check, whose failure leaves no doubt that the action was not done."""
    try:
        yield
    except TargetError as error:
        raise Refused(f"{error} Nothing was sent.") from None


@dataclass(frozen=True)
class Remedy:
    """An entry in an adapter's catalogue of actions."""

    name: str
    kind: Kind
    effect: str
    remediator: type[Remediator]
    minutes: tuple[int, int] | None = None
    """The usual and the longest duration, for an action that ends by itself."""
    contains: bool = True
    particulars: Callable[[Alert], dict[str, Any]] = lambda alert: {}


@dataclass(frozen=True)
class Adapter:
    label: str
    reader: type[Reader]
    remedies: tuple[Remedy, ...] = ()
    options: type[Options] = Options
    schemes: tuple[str, ...] = ("http", "https")

    def validate(self, integration: Integration) -> None:
        try:
            self.options.model_validate(integration.options)
            url = urlsplit(integration.url)
            usable = url.scheme in self.schemes and url.hostname and url.port != 0 and not (url.username or url.query)
        except pydantic.ValidationError as error:
            problems = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()]
            raise ValidationError({"options": problems}) from None
        except ValueError:
            usable = False
        if self.schemes and not usable:
            forms = " or ".join(f"{scheme}://HOST" for scheme in self.schemes)
            raise ValidationError({"url": f"Enter {forms}, without credentials: those go in the environment."})

    def access(self, integration: Integration, purpose: Literal["READ", "WRITE"]) -> Access:
        options = self.options.model_validate(integration.options)
        return Access(integration.url.rstrip("/"), options, f"SENTINEL_{purpose}_{integration.slug.upper()}")

    def remedy(self, name: str) -> Remedy | None:
        return next((each for each in self.remedies if each.name == name), None)
