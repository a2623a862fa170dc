"""Arguments that are valid JSON, but more than a checkpoint can hold."""

import json

import pytest

from secops.tests.desk import findings, investigate, look_up

pytestmark = pytest.mark.usefixtures("console")


@pytest.mark.parametrize("value", [10**30, json.loads("[" * 300 + "]" * 300)], ids=["large", "deep"])
def test_an_odd_argument_does_not_stop_the_run(model, value):
    model.will_call(look_up("host", value))
    model.will_call(findings())

    assert investigate().report.verdict == "true_positive"


def test_an_enormous_duration_is_sent_back_for_correction(model):
    name, content = findings(("demo", "quarantine_host", "fin-ws-042"))
    model.will_call((name, content | {"proposal": content["proposal"] | {"minutes": 10**30}}))
    model.will_call(findings())

    assert investigate().report.verdict == "true_positive"
    assert "proposal.minutes" in str(model.requests[1])
