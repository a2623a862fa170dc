"""The invented company in the mock console. Outside addresses come from the ranges reserved for documentation."""

from typing import Any

from secops.entities import Entity
from secops.severity import Severity


def _line(minutes_ago: int, event: str, message: str, **entities: str) -> dict[str, Any]:
    return {"minutes_ago": minutes_ago, "event": event, "message": message, **entities}


RECORDS: dict[tuple[str, str], tuple[dict[str, str], list[dict[str, Any]]]] = {
    ("host", "fin-ws-042"): (
        {"description": "Finance workstation", "system": "Windows 11", "user": "finance.clerk"},
        [
            _line(41, "login", "Interactive login at the desk", user="finance.clerk"),
            _line(34, "office_spawned_shell", "EXCEL.EXE opened invoice_0417.xlsm and started powershell.exe -enc"),
            _line(30, "beacon", "HTTPS request of 412 bytes", ip="203.0.113.66"),
            _line(20, "beacon", "HTTPS request of 412 bytes", ip="203.0.113.66"),
            _line(12, "credential_dump", "rundll32.exe read the memory of lsass.exe"),
            _line(10, "beacon", "HTTPS request of 412 bytes", ip="203.0.113.66"),
        ],
    ),
    ("user", "finance.clerk"): (
        {"description": "Accounts payable", "mfa": "enrolled"},
        [_line(41, "login", "Login from the office, with MFA", host="fin-ws-042")],
    ),
    ("ip", "203.0.113.66"): ({"description": "Command-and-control server", "reputation": "malicious"}, []),
    ("user", "sales.rep"): (
        {"description": "Field sales", "mfa": "enrolled"},
        [
            _line(95, "login", "Login from Pune, with MFA"),
            _line(58, "mfa_fatigue", "Fourteen push prompts in six minutes; the last was approved", ip="198.51.100.23"),
            _line(52, "impossible_travel", "Login from Lisbon, 43 minutes after Pune", ip="198.51.100.23"),
        ],
    ),
    ("ip", "198.51.100.23"): ({"description": "Hosting provider", "reputation": "unknown"}, []),
    ("host", "scan-01"): (
        {"description": "Vulnerability scanner", "system": "Debian 12"},
        [_line(180, "approved_change", "CHG-2291: weekly scan of the office network, approved by IT operations")],
    ),
    ("host", "build-07"): (
        {"description": "Build server", "system": "Ubuntu 24.04"},
        [
            _line(130, "file_flagged", "Antivirus flagged /usr/bin/ld.gold, whose hash matches its package"),
            _line(75, "signature_withdrawn", "The vendor withdrew Gen.Trojan.4471 after it matched clean linkers"),
        ],
    ),
    ("host", "lab-pc-3"): (
        {"description": "Shared laboratory PC, with no endpoint agent", "system": "Windows 10"},
        [_line(25, "new_destination", "Sent 1.8 GB over HTTPS", ip="192.0.2.140")],
    ),
    ("host", "dc-01"): ({"description": "Domain controller", "system": "Windows Server 2025"}, []),
}

ALERTS = {
    1404: ("Port scan from an internal host", Severity.MEDIUM, 170, [Entity("host", "scan-01", acting=True)]),
    1405: ("Malware found by antivirus", Severity.HIGH, 130, [Entity("host", "build-07")]),
    1406: ("Login from an unusual country", Severity.HIGH, 52, [Entity("user", "sales.rep")]),
    1407: ("Encoded PowerShell started by an Office document", Severity.CRITICAL, 34, [Entity("host", "fin-ws-042")]),
    1408: ("Large upload to a new destination", Severity.MEDIUM, 25, [Entity("host", "lab-pc-3")]),
}
SUGGESTED_PROMPT = "Triage alert #1407"
