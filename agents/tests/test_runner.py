import pytest
from django.utils import timezone
from langgraph.checkpoint.postgres import PostgresSaver
from redis import Redis

from agents import checkpoints, pruning, runner, runs
from agents.models import Run
from audit.refusals import Refused
from tests.racing import race


def advance(run):
    runner.advance(run.pk, queue=run.queue)
    run.refresh_from_db()


def test_a_run_records_its_steps_and_ends(start):
    run = start()
    advance(run)

    assert (run.status, run.decision) == ("finished", "done")
    assert [step.node for step in run.steps.all()] == ["prepare", "conclude"]


def test_a_subject_has_one_open_run(start):
    run = start()
    with pytest.raises(Refused):
        start()

    advance(run)
    assert start().status == "queued"


def test_a_retry_goes_on_from_the_checkpoint(start, toy):
    run = start()
    toy.failures.append(ConnectionError())
    advance(run)
    assert run.status == "queued"

    advance(run)
    assert (run.status, run.attempts) == ("finished", 2)
    assert toy.calls == ["prepare", "conclude", "conclude"]


def test_a_step_that_outlived_its_checkpoint_is_not_done_again(start, toy):
    run = start()
    toy.failures.append(ConnectionError())
    advance(run)
    with checkpoints.connect() as link:
        PostgresSaver(link).delete_thread(str(run.pk))

    advance(run)
    assert run.status == "finished"
    assert toy.calls.count("prepare") == 1


def test_attempts_are_capped(start, toy):
    run = start()
    toy.failures.extend([ValueError("secret")] * 10)
    for _ in range(10):
        advance(run)

    assert (run.status, run.summary) == ("failed", "Gave up after 5 attempts. The last attempt ended in ValueError.")
    assert toy.calls.count("gave up") == 1


@pytest.mark.django_db(transaction=True)
def test_racing_workers_do_the_work_once(start, toy):
    run = start()
    race(*[lambda: runner.advance(run.pk, queue="thinking")] * 6)

    assert toy.calls == ["prepare", "conclude"]


@pytest.mark.django_db(transaction=True)
def test_the_sweep_repeats_a_lost_message_once_it_is_due(start, settings):
    broker = Redis.from_url(settings.REDIS_URL)

    def messages():
        runs._sender.submit(lambda: None).result()  # Nudges are sent in turn by that thread.
        return broker.llen("thinking")

    start()
    assert messages() > 0
    broker.flushall()
    runs.nudge_overdue()
    assert messages() == 0

    Run.objects.update(due_at=timezone.now())
    runs.nudge_overdue()
    runs.nudge_overdue()
    assert messages() == 1


def test_a_langgraph_upgrade_that_changes_its_tables_needs_a_migration_here():
    assert len(PostgresSaver.MIGRATIONS) == 10


@pytest.mark.django_db(transaction=True)
def test_pruning_takes_only_the_checkpoints_of_runs_that_ended_a_while_ago(start):
    advance(old := start())
    advance(recent := start())
    advance(paused := start(gated=True))
    Run.objects.filter(pk=old.pk).update(ended_at=timezone.now() - 2 * pruning.KEPT_FOR)
    pruning.prune_checkpoints()

    with checkpoints.connect() as link:
        kept = [
            bool(PostgresSaver(link).get({"configurable": {"thread_id": str(run.pk)}})) for run in (old, recent, paused)
        ]
    assert (kept, old.steps.count()) == ([False, True, True], 2)
