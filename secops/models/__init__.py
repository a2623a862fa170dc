from secops.models.alerts import NEVER, Alert, AlertSource, AlertStatus, Delivery, Verdict
from secops.models.demo import ConsoleRecord
from secops.models.findings import Evidence, Report
from secops.models.setup import Integration, ProtectedTarget, RemediationPolicy

__all__ = [
    "NEVER",
    "Alert",
    "AlertSource",
    "AlertStatus",
    "ConsoleRecord",
    "Delivery",
    "Evidence",
    "Integration",
    "ProtectedTarget",
    "RemediationPolicy",
    "Report",
    "Verdict",
]
