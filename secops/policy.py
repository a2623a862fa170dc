"""What may be done, and to what. It is checked when an action is proposed and again just before it is sent."""

import ipaddress
from fnmatch import fnmatchcase
from typing import Any

import msgspec
from django.core.exceptions import PermissionDenied

from agents.models import Approval, Run
from audit.refusals import Refused
from secops.consoles.base import Remedy
from secops.entities import Entity, Network, as_network
from secops.models import Integration, ProtectedTarget, RemediationPolicy

WIDEST_PREFIX = {4: 24, 6: 48}
NEVER_BLOCKED = [
    ipaddress.ip_network(each)
    for each in ("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3", "::/127", "fe80::/10", "ff00::/8")
]


def known_entities(run: Run) -> list[Entity]:
    """Those in a structured field of the run's evidence, of which the alert is the first."""
    found: dict[tuple[str, str], Entity] = {}
    for entities in run.evidence.values_list("entities", flat=True):
        for entity in msgspec.convert(entities, list[Entity]):
            found.setdefault(entity.key, entity)
    return list(found.values())


def catalogue() -> list[tuple[Integration, Remedy]]:
    systems = Integration.objects.filter(enabled=True, may_act=True)
    return [(system, remedy) for system in systems for remedy in system.adapter.remedies]


def check(run: Run, *, system: str, action: str, target: str) -> tuple[Integration, Remedy]:
    """The catalogue's entry for an action. Raises Refused if it may not be taken."""
    entry = next((each for each in catalogue() if (each[0].slug, each[1].name) == (system, action)), None)
    if entry is None:
        raise Refused(f"{system} offers no action {action}.")
    entity = Entity(entry[1].kind, target)
    if entity.key not in [each.key for each in known_entities(run)]:
        raise Refused(f"The {entity} is in no structured field of this alert or its evidence.")
    if reason := why_protected(entity):
        raise Refused(f"The {entity} is protected: {reason}.")
    return entry


def why_protected(entity: Entity) -> str | None:
    listed = ProtectedTarget.objects.filter(kind=entity.kind)
    if network := entity.kind == "ip" and as_network(entity.value):
        return _why_never_blocked(network) or next(
            (each.reason for each in listed if (other := as_network(each.pattern)) and network.overlaps(other)), None
        )
    spellings = _spellings(entity)
    if entity.kind == "host" and "localhost" in spellings:
        return "it is the machine itself"
    return next(
        (each.reason for each in listed for name in spellings if fnmatchcase(name, each.pattern.casefold())), None
    )


def _why_never_blocked(network: Network) -> str | None:
    if network.prefixlen < WIDEST_PREFIX[network.version]:
        return f"it is wider than /{WIDEST_PREFIX[network.version]}"
    if any(network.overlaps(each) for each in NEVER_BLOCKED):
        return "it is a loopback, link-local, multicast or reserved address"
    return None


def _spellings(entity: Entity) -> set[str]:
    """Attackers choose names, so DC-01.corp and CORP\\Admin are matched as dc-01 and admin too."""
    name = entity.value.casefold().rstrip(".")
    return {name, name.partition(".")[0] if entity.kind == "host" else name.rpartition("\\")[2].partition("@")[0]}


def refuse_if_stopped() -> None:
    if RemediationPolicy.current().stopped:
        raise Refused("All remediation has been stopped.")


def configured_as_proposed(approval: Approval) -> Integration:
    system = Integration.objects.filter(slug=approval.system).first()
    if system is None or system.digest != approval.system_digest:
        raise Refused(f"The configuration of {approval.system} has changed since this was proposed.")
    return system


def check_approver(approval: Approval, user: Any) -> None:
    refuse_if_stopped()
    configured_as_proposed(approval)
    if RemediationPolicy.current().second_approver and approval.run.started_by == str(user):
        raise PermissionDenied("You started this investigation, so someone else has to approve its action.")
