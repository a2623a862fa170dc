from io import StringIO
from pathlib import Path

import pytest
from django.core.exceptions import ValidationError
from django.core.management import call_command

from agents import usage
from secops import investigations
from secops.demo_console import seed
from secops.models import Alert, ConsoleRecord
from secops.tests.desk import approve, console_writes, findings, investigate, look_up, receive
from tests.payloads import brute_force
from tests.product import free_port
from tests.workers import work

QUARANTINE = ("demo", "quarantine_host", "fin-ws-042")


def proposed(run):
    return [(each.system, each.action, each.target) for each in run.approvals.all()]


@pytest.mark.parametrize(
    ("number", "verdict", "actions"),
    [
        (1404, "benign", []),
        (1405, "false_positive", []),
        (1406, "true_positive", [("demo", "disable_account", "sales.rep")]),
        (1407, "true_positive", [QUARANTINE]),
        (1408, "insufficient_data", []),
    ],
)
def test_rules_reach_a_cited_verdict_and_leave_the_alert_open(console, number, verdict, actions):
    run = investigate(number)

    assert (run.report.verdict, proposed(run), run.status) == (verdict, actions, "waiting" if actions else "finished")
    cited = {number for claim in run.report.claims for number in claim["evidence"]}
    assert cited <= set(run.evidence.filter(failed=False).values_list("number", flat=True))
    assert Alert.objects.values_list("status", "agent_verdict", "person_verdict").get(pk=number) == (
        "open",
        verdict,
        "",
    )


def test_rules_follow_the_evidence_and_not_the_alert(console):
    ConsoleRecord.objects.filter(name="fin-ws-042").update(logs=[])
    ConsoleRecord.objects.filter(name="lab-pc-3").update(logs=[{"event": "credential_dump"}])
    unseen = receive("falco", {"rule": "Something new", "hostname": "lab-pc-3"})

    assert investigate(1407).report.verdict == "insufficient_data"
    assert proposed(investigate(unseen.pk)) == [("demo", "quarantine_host", "lab-pc-3")]


def test_a_browser_reads_the_same_as_the_api_and_adds_screenshots(chromium, console, configure):
    by_api = investigate(1405).evidence.get(number=3)
    configure(browser=chromium)
    by_browser = investigate(1405).evidence.get(number=3)

    assert (by_browser.data, by_browser.failed) == (by_api.data, False)
    assert (by_api.screenshot, bytes(by_browser.screenshot[:4])) == (None, b"\x89PNG")


def test_a_failed_lookup_shows_as_failed_and_acquits_nobody(console, integrate, client, staff):
    integrate("alertmanager", f"http://127.0.0.1:{free_port()}")
    run = investigate(1404)

    assert "Could not connect" in run.evidence.get(failed=True).summary
    assert run.report.verdict == "insufficient_data"
    client.force_login(staff("analyst"))
    assert ">Failed<" in client.get("/security/alerts/1404/").text


def test_what_is_already_contained_is_not_proposed_again_until_the_demo_is_reset(console, approver):
    approve(investigate(), approver)
    assert proposed(investigate()) == []

    seed.reset(actor="tester")
    assert (proposed(investigate()), console_writes()) == ([QUARANTINE], {})


def test_peoples_verdicts_carry_over_to_the_same_entities_only(db):
    def failed_login(address, hour):
        return receive("crowdsec", brute_force(address, events_count=1, stop_at=f"2027-01-04T{hour}:00:00Z"))

    investigations.close(failed_login("203.0.113.1", "01"), verdict="benign", note="Our scanner.", actor="analyst")
    investigations.close(failed_login("203.0.113.2", "01"), verdict="true_positive", note="", actor="analyst")

    verdicts = [investigate(failed_login(f"203.0.113.{last}", "05").pk).report.verdict for last in (1, 2, 3)]
    assert verdicts == ["benign", "true_positive", "insufficient_data"]


@pytest.mark.parametrize(
    "prompt", ["Triage alert #1405", "look at alert 1405, from 10.0.0.1", "1405", "#1405 again (#1405)"]
)
def test_a_prompt_names_its_alert_by_number(console, prompt):
    assert investigations.start(prompt, actor="analyst").input["alert_id"] == 1405


@pytest.mark.parametrize("prompt", ["Triage it", "#1404 and #1405", "#9", "#" + "9" * 30])
def test_a_prompt_that_names_no_one_alert_is_refused(console, prompt):
    with pytest.raises(ValidationError):
        investigations.start(prompt, actor="analyst")


def test_a_model_reads_with_tools_and_its_run_shows_what_it_used(console, model, approver, api):
    model.will_call(look_up("host", "fin-ws-042"))
    model.will_call(look_up("ip", "203.0.113.66"), look_up("user", "finance.clerk"))
    model.will_call(findings(QUARANTINE, claims=[{"text": "It calls a known server.", "evidence": [2, 3]}]))
    run = investigate()
    approve(run, approver)

    assert (console_writes(), len(model.requests)) == ({"fin-ws-042": 1}, 3)
    assert "lsass.exe" in str(model.requests[1]["messages"][-1])
    assert model.provider == "groq" or model.requests[1]["messages"][1]["content"][0]["signature"] == "signed"
    shown = api.get(f"/api/v1/investigations/{run.pk}/").json()
    assert [step["node"] for step in shown["steps"]] == [
        "plan",
        "act",
        "reflect",
        "act",
        "reflect",
        "approval",
        "execute",
        "finish",
    ]
    cost = {"groq": 0.000108, "anthropic": 0.00243}[model.provider]
    assert shown["usage"] | {"seconds": 0} == {
        "tokens_in": 360,
        "tokens_out": 90,
        "cost_usd": cost,
        "seconds": 0,
        "turns": 3,
        "model_turns": 3,
    }
    assert shown["report"]["author"]


def test_a_claim_without_stored_evidence_is_sent_back(console, model):
    model.will_call(findings(claims=[{"text": "Invented.", "evidence": [9]}]))
    model.will_call(findings(claims=[{"text": "Uncited.", "evidence": []}]))
    model.will_call(findings(verdict="insufficient_data"))
    run = investigate()

    assert "There is no evidence 9." in str(model.requests[1]["messages"][-1])
    assert (run.decision, run.report.claims) == ("insufficient_data", [{"text": "It fired.", "evidence": [1]}])


@pytest.mark.parametrize(
    ("limit", "turns", "reason"),
    [
        ({"triage_max_turns": 2}, 2, "its 2 turns"),
        ({"triage_max_tokens": 1000}, 0, "1,000 tokens"),
        ({"triage_daily_usd": 0.001}, 0, "daily cap"),
    ],
)
def test_past_a_limit_rules_finish_the_work_and_say_so(console, model, configure, limit, turns, reason):
    configure(**limit)
    for _ in range(5):
        model.will_call(look_up("host", "fin-ws-042"))
    run = investigate()

    assert (len(model.requests), run.report.author, proposed(run)) == (turns, "", [QUARANTINE])
    assert reason in run.steps.filter(node="reflect").last().fallback_reason


def test_the_daily_cap_counts_earlier_runs(console, model, configure):
    configure(groq_usd_in=0, groq_usd_out=1000, anthropic_usd_in=0, anthropic_usd_out=1000, triage_daily_usd=4.1)
    model.will_call(findings())

    assert [usage.of_run(investigate()).model_turns for _ in range(2)] == [1, 0]


def test_a_hanging_model_ends_at_the_time_limit(console, model, configure):
    configure(triage_max_seconds=1)
    model.will_hang()
    run = investigate()

    assert (run.status, run.decision) == ("finished", "insufficient_data")


@pytest.mark.parametrize("script", [lambda model: model.will_send(529, "{}"), lambda model: model.will_answer("No.")])
def test_rules_take_over_from_a_model_that_fails(console, model, script):
    script(model)
    run = investigate()

    assert (proposed(run), run.report.author, len(model.requests)) == ([QUARANTINE], "", 1)


def test_closing_an_alert_keeps_both_verdicts_and_withdraws_its_proposal(console, api_as):
    run = investigate()
    closed = api_as("analyst").post("/api/v1/alerts/1407/close/", {"verdict": "benign", "note": "A drill."}).json()
    work()

    assert (closed["status"], closed["agent_verdict"], closed["person_verdict"]) == (
        "closed",
        "true_positive",
        "benign",
    )
    assert (run.approvals.get().status, console_writes()) == ("withdrawn", {})


def test_the_docs_show_the_graphs_that_run():
    printed = StringIO()
    call_command("graphs", stdout=printed)

    assert printed.getvalue().strip() in Path("docs/architecture.md").read_text()
