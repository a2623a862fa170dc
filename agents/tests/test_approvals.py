import pytest
from django.db import DatabaseError, transaction

from agents import actions, approvals, runner
from agents.models import Approval
from audit.refusals import Refused
from tests.racing import race


@pytest.fixture
def pause(start):
    def paused():
        run = start(gated=True)
        runner.advance(run.pk, queue="thinking")
        return Approval.objects.get(run=run)

    return paused


@pytest.fixture
def decide(api_as):
    def post(approval, decision="approve", role="dispatcher", digest=None):
        body = {"decision": decision, "digest": digest or approval.digest, "reason": "Checked."}
        return api_as(role).post(f"/api/v1/approvals/{approval.pk}/decision/", body).status_code

    return post


def outcome(approval, queue):
    runner.advance(approval.run_id, queue=queue)
    approval.run.refresh_from_db()
    return approval.run.decision or approval.run.status


def test_a_message_alone_never_passes_the_gate(pause):
    approval = pause()

    assert [outcome(approval, queue) for queue in ("thinking", "acting")] == ["waiting", "waiting"]


def test_an_approved_run_goes_on_only_in_the_acting_worker(pause, decide):
    approval = pause()

    assert decide(approval) == 200
    assert [outcome(approval, queue) for queue in ("thinking", "acting")] == ["queued", "approved"]


def test_only_the_first_decision_with_the_right_digest_and_permission_counts(pause, decide):
    approval = pause()

    assert decide(approval, role="analyst") == 404
    assert decide(approval, role="viewer") == 403
    assert decide(approval, digest="0" * 64) == 409
    assert decide(approval, "reject") == 200
    assert decide(approval) == 409
    assert outcome(approval, "thinking") == "rejected"


def test_expiry_means_no(pause, decide, configure):
    configure(approval_minutes=0)
    approval = pause()

    assert decide(approval) == 409
    approvals.expire_overdue()
    assert outcome(approval, "thinking") == "expired"


def test_a_proposal_cannot_be_edited(pause):
    pause()

    with pytest.raises(DatabaseError), transaction.atomic():
        Approval.objects.update(target="vault")


@pytest.mark.django_db(transaction=True)
def test_one_of_many_racing_approvals_counts(pause, staff):
    approval, user = pause(), staff("dispatcher")
    results = race(
        *[lambda: approvals.decide(approval, approve=True, digest=approval.digest, reason="", user=user)] * 8
    )

    assert sorted(type(each).__name__ for each in results) == ["Approval"] + ["Refused"] * 7


class Door:
    def __init__(self, *, before=None, after=None, sticks=False):
        self.opened, self.before, self.after, self.sticks = [], before, after, sticks

    def check(self):
        pass

    def send(self, tag):
        if self.before:
            raise self.before
        self.opened += [] if self.sticks else [tag]
        if self.after:
            raise self.after

    def is_in_place(self, tag):
        return tag in self.opened


@pytest.fixture
def approved(pause, decide):
    approval = pause()
    decide(approval)
    return approval


def test_nothing_is_sent_without_an_approval(pause):
    door = Door()
    with pytest.raises(Refused):
        actions.carry_out(pause(), door)

    assert door.opened == []


@pytest.mark.parametrize(
    ("trouble", "status", "sends"),
    [
        ({}, "verified", 1),
        ({"sticks": True}, "failed", 0),
        ({"before": Refused("Locked.")}, "failed", 0),
        ({"before": actions.TargetError("No answer.")}, "unknown", 0),
        ({"after": actions.TargetError("No answer.")}, "verified", 1),
    ],
)
def test_an_action_is_sent_once_and_judged_by_reading_it_back(approved, trouble, status, sends):
    door = Door(**trouble)

    assert [actions.carry_out(approved, door).status for _ in range(2)] == [status, status]
    assert len(door.opened) == sends


@pytest.mark.parametrize(("when", "status", "sends"), [("before", "unknown", 0), ("after", "verified", 1)])
def test_after_a_crash_the_action_is_looked_for_and_never_resent(approved, when, status, sends):
    door = Door(**{when: SystemExit()})
    with pytest.raises(SystemExit):
        actions.carry_out(approved, door)
    door.before = door.after = None

    assert actions.carry_out(approved, door).status == status
    assert len(door.opened) == sends
