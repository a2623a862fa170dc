"""The graphs that apps have registered, by kind. Nothing here knows what they are about."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any

from django.db.models import Model
from django.utils.module_loading import import_string

from agents.models import Approval, Run


@dataclass(frozen=True)
class Workflow:
    kind: str
    graph_builder: str
    """A dotted path, so that only the workers that run the graph import LangGraph."""
    about: type[Model]
    queue: str
    view_permission: str
    decide_permission: str
    on_failure: Callable[[Run], None] = lambda run: None
    """Called once when a run has used up its attempts."""
    explain: Callable[[Run], str] = lambda run: ""
    """HTML for the top of a run's page."""
    queue_after_approval: str | None = None
    check_approver: Callable[[Approval, Any], None] = lambda approval, user: None
    """Raises if this user may not approve this proposal now."""

    def build_graph(self) -> Any:
        return import_string(self.graph_builder)()


_registered: dict[str, Workflow] = {}


def register(workflow: Workflow) -> None:
    _registered[workflow.kind] = workflow


def get(kind: str) -> Workflow:
    return _registered[kind]


def served_by(queues: Container[str]) -> list[Workflow]:
    return [each for each in _registered.values() if each.queue in queues or each.queue_after_approval in queues]


def kinds_visible_to(user: Any) -> list[str]:
    return [kind for kind, each in _registered.items() if user.has_perm(each.view_permission)]


def subject_of(run: Run) -> Any:
    return get(run.kind).about._default_manager.get(pk=run.subject.partition(":")[2])


def every() -> list[Workflow]:
    return list(_registered.values())
