import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from secops.intake import payload
from secops.redaction import clean, redact
from secops.severity import Severity
from tests.payloads import brute_force

FIRING = {
    "status": "firing",
    "labels": {"alertname": "DiskFull", "instance": "[2001:DB8::1]:9100", "severity": "Critical", "user": "ops"},
    "startsAt": "2027-01-04T09:00:00.123456789Z",
    "fingerprint": "ab12",
}
CASES = {
    "alertmanager": ({"alerts": [FIRING]}, "DiskFull", "CRITICAL", {"2001:db8::1", "ops", "ab12"}),
    "grafana": ({"alerts": [{"labels": {"alertname": "Slow", "instance": "db-1:5432"}}]}, "Slow", "MEDIUM", {"db-1"}),
    "grafana legacy": (
        {"ruleId": 4, "ruleName": "Slow", "state": "alerting", "evalMatches": [{"tags": {"host": "db-1"}}]},
        "Slow",
        "MEDIUM",
        {"db-1"},
    ),
    "crowdsec": (brute_force()[0], "crowdsecurity/ssh-bf", "MEDIUM", {"203.0.113.9", "web-1", "clerk"}),
    "wazuh 4": (
        {
            "rule": {"level": 12, "description": "Rootkit"},
            "agent": {"name": "db-1"},
            "data": {"srcip": "not an address"},
        },
        "Rootkit",
        "HIGH",
        {"db-1"},
    ),
    "wazuh 5": (
        {"_source": {"wazuh": {"rule": {"level": "low", "title": "Changed"}}, "related": {"user": ["a", "b"]}}},
        "Changed",
        "LOW",
        {"a", "b"},
    ),
    "suricata": ({"event_type": "alert", "alert": {"signature": "Exploit", "severity": 1}}, "Exploit", "HIGH", set()),
    "falco": (
        {
            "rule": "Shell",
            "priority": "Notice",
            "hostname": "n1",
            "output_fields": {"user.name": "<NA>", "container.id": "host"},
        },
        "Shell",
        "LOW",
        {"n1"},
    ),
    "ocsf": (
        {"finding_info": {"title": "Key leaked"}, "severity_id": 6, "observables": [{"type_id": 4, "value": "ops"}]},
        "Key leaked",
        "CRITICAL",
        {"ops"},
    ),
}
EVENT = json.dumps(CASES["falco"][0])


def read(document, format_name):
    return payload.read(json.dumps(document).encode(), format_name)


@pytest.mark.parametrize("case", CASES)
def test_each_format_gives_a_title_a_severity_and_its_entities(case):
    document, title, severity, values = CASES[case]
    [signal], problems = read(document, case.split()[0])

    assert (signal.title, signal.severity, problems) == (title, Severity[severity], [])
    assert {entity.value for entity in signal.entities} == values


@pytest.mark.parametrize("time", [1799000000, 1799000000000, "1799000000000"])
def test_ocsf_times_are_seconds_or_milliseconds(time):
    assert read(CASES["ocsf"][0] | {"time": time}, "ocsf")[0][0].at.timestamp() == 1799000000


@pytest.mark.parametrize("ending", [{"status_code": "PASS"}, {"status_id": 4}, {"activity_id": 3}])
def test_an_ocsf_finding_that_passed_or_ended_is_resolved(ending):
    assert read(CASES["ocsf"][0] | ending, "ocsf")[0][0].resolved


def test_events_that_are_no_alerts_are_passed_over():
    assert read({"event_type": "dns"}, "suricata") == ([], [])
    assert read(brute_force(scenario="sentinel/123"), "crowdsec") == ([], [])


@pytest.mark.parametrize(
    "body",
    [
        f"[{EVENT},{EVENT}]",
        f"{EVENT}\r\n\r\n{EVENT}\r\n",
        f"\ufeff{EVENT}{EVENT}",
        json.dumps(json.loads(EVENT), indent=2) * 2,
    ],
)
def test_events_come_as_a_list_or_one_after_another(body):
    signals, problems = payload.read(body.encode(), "falco")

    assert (len(signals), problems) == (2, [])


def test_a_broken_line_costs_only_itself():
    signals, [problem] = payload.read(f"{EVENT}\n{EVENT[:30]}\n{EVENT}".encode(), "falco")

    assert len(signals) == 2
    assert problem.startswith("Event 2 cannot be read as falco: it is not JSON")


anything = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["labels", "meta", "value", "id"]), inner)
    ),
    max_leaves=4,
)


def damaged(value):
    if isinstance(value, dict):
        return st.fixed_dictionaries({name: damaged(each) for name, each in value.items()}) | anything
    return (
        st.tuples(*map(damaged, value)).map(list) | anything if isinstance(value, list) else st.just(value) | anything
    )


@pytest.mark.parametrize("case", CASES)
@given(data=st.data())
def test_any_damage_gives_signals_or_problems_and_no_crash(case, data):
    signals, problems = read(data.draw(damaged(CASES[case][0])), case.split()[0])

    assert all(signal.title and signal.severity in Severity for signal in signals)
    assert all(problem.startswith("Event ") for problem in problems)


@pytest.mark.parametrize(
    "text",
    [
        "GET /login?user=a&password=hunter2hunter2&next=/",
        "curl -H 'Authorization: Bearer hunter2hunter2'",
        '{"api_key": "hunter2hunter2"}',
        "postgres://me:hunter2hunter2@db/app",
        "Authorization: Token hunter2hunter2",
        "Cookie: a=b; session=hunter2",
        "mysql --password hunter2 && curl -u bob:hunter2",
        'DB_PASS=hunter2 SECRET_KEY="correct hunter2 battery"',
        "export AWS_SECRET_ACCESS_KEY=hunter2hunter2",
    ],
)
def test_secrets_are_redacted(text):
    assert "hunter2" not in redact(text)
    assert redact(redact(text)) == redact(text)


def test_ordinary_log_lines_are_left_alone():
    line = "Failed password for invalid user admin from 203.0.113.9; basic authentication failed"

    assert clean({"line": line, "db_password": 5, "nul": "\0"}) == {
        "line": line,
        "db_password": "[redacted]",
        "nul": "\ufffd",
    }


@pytest.mark.parametrize(
    "document",
    [
        {"meta": [{"key": "password", "value": "hunter2&co"}]},
        {"env": [{"name": "DB_PASSWORD", "value": "hunter2"}]},
        {"requests": {"/login?password=hunter2": 3}},
    ],
)
def test_a_secret_in_a_pair_or_a_key_is_redacted(document):
    assert "hunter2" not in str(clean(document))


@pytest.mark.parametrize("spelling", ["a&b c", "a&amp;b c", "a%26b%20c", "a%26b+c"])
def test_a_known_secret_is_redacted_as_a_page_or_a_link_spells_it(spelling):
    assert redact(f"saw {spelling}", ["a&b c"]) == "saw [redacted]"


def test_a_token_typed_as_a_user_name_is_no_entity():
    [signal], _ = read({"rule": "Login failed", "output_fields": {"user.name": "ghp_" + "a" * 36}}, "falco")

    assert signal.entities == []


def test_alerts_that_the_sender_left_out_are_reported():
    signals, [problem] = read({"alerts": [FIRING], "truncatedAlerts": 7}, "alertmanager")

    assert len(signals) == 1
    assert "left out 7 more alerts" in problem


COSTLY = {
    "wazuh": lambda: json.dumps({"rule": {"description": "x"}, "data": {"srcip": ["::1"] * 700_000}}),
    "ocsf": lambda: json.dumps({"message": "x", "evidences": [{}] * 1_000_000}),
    "grafana": lambda: json.dumps({"ruleName": "x", "evalMatches": [{}] * 1_000_000}),
    "alertmanager": lambda: json.dumps({"status": "X" * 4_000_000, "alerts": [{"labels": {"a": 1}}] * 5000}),
    "falco": lambda: '{"a":[\n' * 199 + "1," * 2_000_000,
}


@pytest.mark.parametrize("format_name", COSTLY)
def test_a_body_within_the_size_limit_does_not_hold_up_intake(format_name):
    body, started = COSTLY[format_name]().encode(), time.process_time()
    payload.read(body, format_name)

    assert time.process_time() - started < 3
