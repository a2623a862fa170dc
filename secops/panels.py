"""The parts of the security pages that update live."""

from typing import Any

from django.db.models import BooleanField, Count, ExpressionWrapper, Q, QuerySet

from agents import approvals, usage
from agents.models import ActionStatus, Approval, Run
from agents.runs import runs_about
from audit.models import KIND, Entry
from audit.pages import Panels, render_panels
from secops import remediation
from secops.investigations import RUN_KIND
from secops.models import Alert, AlertStatus, Evidence, Integration, RemediationPolicy
from secops.severity import Severity

ROWS = 30
HOME_ROWS = 5


def listed(alerts: QuerySet[Alert]) -> QuerySet[Alert]:
    return alerts.select_related("source").defer("raw", "description", "labels")


def counts() -> dict[str, int]:
    by_severity = dict(_open_alerts().values_list("severity").annotate(Count("pk")).order_by())
    return {
        "open_alerts": sum(by_severity.values()),
        "serious_alerts": sum(count for severity, count in by_severity.items() if severity >= Severity.HIGH),
        "pending_approvals": approvals.pending(RUN_KIND).count(),
        "containments": remediation.standing().count(),
    }


def _open_alerts() -> QuerySet[Alert]:
    return Alert.objects.filter(status=AlertStatus.OPEN)


def _needs(rows: int) -> dict[str, Any]:
    return {
        "policy": RemediationPolicy.current(),
        "pending": approvals.pending(RUN_KIND)[:rows],
        "unknown": remediation.standing().filter(status=ActionStatus.UNKNOWN),
        "alerts": listed(_open_alerts()).order_by("-severity", "-id")[:rows],
        "counts": counts(),
    }


def of_home() -> Panels:
    entries = Entry.objects.alias(kind=KIND).filter(kind="alert").exclude(action__startswith="step.")
    context = _needs(HOME_ROWS) | {"entries": entries.defer("details_json").order_by("-id")[:HOME_ROWS]}
    return render_panels("secops/home", ["approvals", "worst", "alert_counts", "alert_events"], context)


def of_desk() -> Panels:
    return render_panels("secops/desk", ["attention", "alerts"], _needs(ROWS))


def of_containments() -> Panels:
    attempts = Approval.objects.filter(run__kind=remediation.UNDO_KIND).select_related("run").order_by("-id")[:ROWS]
    systems = Integration.objects.in_bulk(field_name="slug")
    context = {
        "policy": RemediationPolicy.current(),
        "standing": [(each, _remedy(each.approval, systems)) for each in remediation.standing()],
        "undos": attempts,
    }
    return render_panels("secops/containments", ["switch", "standing", "undos"], context)


def evidence_of(run: Run) -> QuerySet[Evidence]:
    return run.evidence.defer("screenshot").annotate(
        has_screenshot=ExpressionWrapper(Q(screenshot__isnull=False), BooleanField())
    )


def of_alert(alert_id: int) -> Panels:
    alert = Alert.objects.select_related("source").get(pk=alert_id)
    recent = list(runs_about(alert).order_by("-id")[:ROWS])
    run = next((each for each in recent if each.kind == RUN_KIND), None)
    context: dict[str, Any] = {"alert": alert, "run": run, "other_runs": [each for each in recent if each != run]}
    if run:
        approval, evidence = run.approvals.first(), list(evidence_of(run).defer("data"))
        systems = Integration.objects.in_bulk(field_name="slug")
        context |= {
            "evidence": evidence,
            "failed": [each.number for each in evidence if each.failed],
            "why_rules": run.steps.exclude(fallback_reason="").values_list("fallback_reason", flat=True).first(),
            "report": getattr(run, "report", None),
            "usage": usage.of_run(run),
            "approval": approval,
            "action": getattr(approval, "attempt", None),
            "remedy": approval and _remedy(approval, systems),
            "system": approval and systems.get(approval.system),
        }
    return render_panels(
        "secops/alert", ["heading", "proposal", "report", "observations", "progress", "facts"], context
    )


def _remedy(approval: Approval, systems: dict[str, Integration]) -> Any:
    system = systems.get(approval.system)
    return system and system.adapter.remedy(approval.action)
