"""Drives investigations inside the test process."""

import json

from agents import approvals
from agents.models import Action
from secops import investigations
from secops.intake import episodes
from secops.models import Alert, AlertSource, ConsoleRecord
from tests.workers import work


def add_source(format_name, **changes):
    source = AlertSource(**{"name": format_name, "format": format_name, "severity_floor": 6} | changes)
    source.key = source.issue_key(actor="tester")
    return source


def receive(format_name, payload):
    source = AlertSource.objects.filter(name=format_name).first() or add_source(format_name)
    episodes.receive(source, json.dumps(payload).encode())
    return Alert.objects.filter(source=source).last()


def investigate(number=1407, actor="analyst"):
    run = investigations.start(f"Triage alert #{number}", actor=actor)
    work()
    run.refresh_from_db()
    return run


def decide(run, user, approve=True):
    approval = run.approvals.get()
    return approvals.decide(approval, approve=approve, digest=approval.digest, reason="Checked.", user=user)


def approve(run, user):
    decide(run, user)
    work()
    return Action.objects.get(approval__run=run)


def console_writes():
    """What the mock console has been asked to change, by its own count."""
    return dict(ConsoleRecord.objects.filter(writes__gt=0).values_list("name", "writes"))


def findings(proposal=None, **changes):
    content = {"verdict": "true_positive", "summary": "It is real.", "claims": [{"text": "It fired.", "evidence": [1]}]}
    proposal = proposal and dict(zip(("system", "action", "target"), proposal, strict=True)) | {"evidence": [1]}
    return "conclude", content | {"options": [], "proposal": proposal} | changes


def look_up(kind, value, system="demo"):
    return f"look_up_in_{system}", {"kind": kind, "value": value}
