"""The parts of the security pages that update live. They are shared by all viewers, so they hold nothing personal."""

from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from agents import usage
from agents.models import ActionStatus, Approval, ApprovalStatus, Run
from agents.runs import runs_about
from secops import remediation
from secops.investigations import RUN_KIND
from secops.models import Alert, AlertStatus, Evidence, Integration, RemediationPolicy

ROWS = 30


def listed(alerts: QuerySet[Alert]) -> QuerySet[Alert]:
    return alerts.select_related("source").defer("raw", "description", "labels")


def of_desk() -> dict[str, str]:
    pending = Approval.objects.filter(run__kind=RUN_KIND, status=ApprovalStatus.PENDING, expires_at__gt=timezone.now())
    open_alerts = Alert.objects.filter(status=AlertStatus.OPEN)
    context = {
        "policy": RemediationPolicy.current(),
        "pending": pending.select_related("run")[:ROWS],
        "unknown": [each for each in remediation.standing() if each.status == ActionStatus.UNKNOWN],
        "alerts": listed(open_alerts).order_by("-severity", "-id")[:ROWS],
        "open_count": open_alerts.count(),
    }
    return _render("desk", ["attention", "alerts"], context)


def of_containments() -> dict[str, str]:
    attempts = Approval.objects.filter(run__kind=remediation.UNDO_KIND).select_related("run").order_by("-id")[:ROWS]
    context = {
        "policy": RemediationPolicy.current(),
        "standing": [(each, remediation.ends_at(each), _remedy(each.approval)) for each in remediation.standing()],
        "undos": attempts,
    }
    return _render("containments", ["switch", "standing", "undos"], context)


def evidence_of(run: Run) -> QuerySet[Evidence]:
    return run.evidence.defer("screenshot").annotate(
        has_screenshot=ExpressionWrapper(Q(screenshot__isnull=False), BooleanField())
    )


def of_alert(alert_id: int) -> dict[str, str]:
    alert = Alert.objects.select_related("source").get(pk=alert_id)
    recent = list(runs_about(alert).order_by("-id")[:ROWS])
    run = next((each for each in recent if each.kind == RUN_KIND), None)
    context: dict[str, Any] = {"alert": alert, "run": run, "other_runs": [each for each in recent if each != run]}
    if run:
        approval, evidence = run.approvals.first(), list(evidence_of(run).defer("data"))
        context |= {
            "evidence": evidence,
            "failed": [each.number for each in evidence if each.failed],
            "why_rules": run.steps.exclude(fallback_reason="").values_list("fallback_reason", flat=True).first(),
            "report": getattr(run, "report", None),
            "usage": usage.of_run(run),
            "approval": approval,
            "action": getattr(approval, "attempt", None),
            "remedy": approval and _remedy(approval),
            "system": approval and Integration.objects.filter(slug=approval.system).first(),
        }
    return _render("alert", ["heading", "proposal", "report", "observations", "progress", "facts"], context)


def _remedy(approval: Approval) -> Any:
    system = Integration.objects.filter(slug=approval.system).first()
    return system and system.adapter.remedy(approval.action)


def _render(page: str, names: list[str], context: dict[str, Any]) -> dict[str, str]:
    return {name: render_to_string(f"secops/{page}/_{name}.html", context) for name in names}
