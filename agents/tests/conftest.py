from importlib import import_module

import pytest
from django.contrib.auth.models import Group

from agents import runs, workflows


@pytest.fixture
def toy(db, monkeypatch):
    module = import_module("agents.tests.toy")
    module.calls.clear()
    module.failures.clear()
    workflow = workflows.Workflow(
        kind="toy",
        graph_builder="agents.tests.toy.build",
        about=Group,
        queue="thinking",
        queue_after_approval="acting",
        view_permission="shipments.view_shipment",
        decide_permission="shipments.change_shipment",
        on_failure=lambda run: module.calls.append("gave up"),
    )
    monkeypatch.setitem(workflows._registered, "toy", workflow)
    return module


@pytest.fixture
def start(toy):
    subject = Group.objects.get(name="viewer")
    return lambda gated=False: runs.start_run(kind="toy", about=subject, why="Testing.", gated=gated)
