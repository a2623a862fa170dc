import pytest
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection, transaction

from audit import log
from audit.models import Entry
from tests.racing import race

pytestmark = pytest.mark.django_db


def sql(statement):
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(statement)


@pytest.fixture
def chain():
    return [log.record("thing:1", "thing.weighed", "Weighed.", grams=grams) for grams in (1.0, 1e21, -0.0)]


def test_each_subject_has_its_own_chain(chain, capsys):
    other = log.record("thing:2", "thing.weighed", "Weighed.", actor="someone")

    assert [entry.previous_hash for entry in chain] == ["", chain[0].hash, chain[1].hash]
    assert (other.sequence, other.previous_hash, other.actor) == (1, "", "someone")
    call_command("verify_audit")
    assert capsys.readouterr().out == "4 entries in 2 chains are whole.\n"


@pytest.mark.parametrize(
    "statement", ["UPDATE audit_entry SET actor = 'x'", "DELETE FROM audit_entry", "TRUNCATE audit_entry"]
)
def test_the_database_refuses_to_change_the_log(chain, statement):
    sql("ALTER TABLE audit_entry ENABLE TRIGGER ALL")

    with pytest.raises(DatabaseError, match=r"(?i)cannot"):
        sql(statement)


@pytest.mark.parametrize(
    ("tampering", "finding"),
    [
        ("UPDATE audit_entry SET details_json = '{}' WHERE sequence = 2", "thing:1 #2 .* was changed"),
        ("UPDATE audit_entry SET at = at + interval '1 microsecond' WHERE sequence = 3", "#3 .* was changed"),
        ("DELETE FROM audit_entry WHERE sequence = 2", "#2 is missing"),
        ("DELETE FROM audit_entry WHERE sequence = 1", "#1 is missing"),
    ],
)
def test_verification_names_the_first_bad_entry(chain, tampering, finding):
    sql("ALTER TABLE audit_entry DISABLE TRIGGER ALL")
    sql(tampering)

    with pytest.raises(CommandError, match=finding):
        call_command("verify_audit")


def test_a_forger_who_mends_one_hash_breaks_the_next_link(chain):
    sql("ALTER TABLE audit_entry DISABLE TRIGGER ALL")
    chain[0].summary = "Never weighed."
    chain[0].hash = chain[0].compute_hash()
    chain[0].save()

    with pytest.raises(CommandError, match=r"#2 .* does not follow"):
        call_command("verify_audit")


@pytest.mark.django_db(transaction=True)
def test_racing_writers_extend_one_chain():
    race(*[lambda: [log.record("thing:1", "thing.poked", "Poked.") for _ in range(10)]] * 6)

    assert Entry.objects.count() == 60
    call_command("verify_audit")
