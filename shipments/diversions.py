"""A diversion's life: ordered, answered, overridden, called off, and left behind when the journey resumes."""

import copy
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Prefetch

from agents import approvals, runs
from agents.models import OPEN, Run
from audit import log
from audit.refusals import Refused
from shipments import incidents, journeys, lifecycle
from shipments.alarms import RESCUE_ALARMS, clear_alarms
from shipments.clock import instant
from shipments.models import MOVING, WATCHED, AlarmKind, Diversion, DiversionStatus, Journey, Shipment, Warehouse
from shipments.roads import Roads
from shipments.rules import travel
from shipments.rules.position import Fix
from shipments.rules.ranking import Candidate
from shipments.stores import trip_to, why_unusable, with_free_units


def divert(
    shipment: Shipment,
    *,
    to: Candidate,
    fix: Fix,
    emergency: bool,
    reason: str,
    run: Run | None,
    actor: log.Actor = log.SYSTEM,
) -> Diversion:
    """Recheck the store under its lock, reserve its room and issue the new route. The shipment is locked."""
    chosen = Warehouse.objects.filter(code=to.code)
    if not chosen.select_for_update(no_key=True):
        raise Refused(f"{to.name} no longer exists.")
    # Counted in a statement of its own, which sees what the lock's last holder reserved.
    store, now = with_free_units(chosen, simulated=shipment.simulated).get(), shipment.now
    expected_at = now + timedelta(minutes=to.minutes - settings.ENV.docking_minutes)
    if problem := why_unusable(store, shipment, arriving_at=expected_at):
        raise Refused(f"{store} is no longer usable: {problem}.")
    diversion = shipment.diversions.create(
        warehouse=store,
        run=run,
        emergency=emergency,
        reason=reason,
        ordered_at=now,
        since=instant(fix.at),
        expected_at=expected_at,
    )
    shipment.routes.create(diversion=diversion, points=to.path, issued_at=now)
    lifecycle.advance(shipment, "rerouted", f"Diverted to {store}.", at=now, actor=actor, journey=Journey.REROUTED)
    return diversion


def call_off_doomed_diversions() -> None:
    """A store can be closed, filled or changed while a truck is on its way there."""
    for diversion, _ in _doomed():
        with transaction.atomic():
            shipment = Shipment.objects.lock(diversion.shipment_id)
            for current, problem in _doomed(pk=diversion.pk):
                _replan(shipment, f"{current.warehouse} is no longer usable: {problem}.", log.SYSTEM)


def _doomed(**only: int) -> Iterator[tuple[Diversion, str]]:
    """The newest first, so that a store which has shrunk keeps the loads that claimed it earliest."""
    for simulated in (False, True):
        stores = Prefetch("warehouse", with_free_units(Warehouse.objects.all(), simulated=simulated))
        en_route = Diversion.objects.filter(status=DiversionStatus.EN_ROUTE, shipment__simulated=simulated, **only)
        for diversion in en_route.select_related("shipment").prefetch_related(stores).order_by("-id"):
            shipment, store = diversion.shipment, copy.copy(diversion.warehouse)
            store.free_units += shipment.units  # type: ignore[attr-defined] # Its own reservation is no obstacle.
            if problem := why_unusable(store, shipment, arriving_at=max(diversion.expected_at, shipment.now)):
                yield diversion, problem


def override(shipment: Shipment, *, store: str, reason: str, actor: log.Actor) -> Shipment:
    """A dispatcher's own choice of store. It is checked like the agent's."""
    chosen = Warehouse.objects.filter(code=store, simulated__in={False, shipment.simulated}).first()
    if chosen is None:
        raise ValidationError({"store": f"There is no store {store}."})
    fix = shipment.exposure().fix or Fix((shipment.departed_at or shipment.now).timestamp(), *shipment.origin)
    trip = trip_to(chosen, Roads(fix.point, shipment.routes.earliest("id").points, shipment.hazard_zones()))
    with transaction.atomic():
        shipment = journeys.lock_if(shipment, MOVING, "be diverted")
        # The remaining locks come before any audit entry.
        Warehouse.objects.select_for_update(no_key=True).get(pk=chosen.pk)
        for run in runs.runs_about(shipment).filter(status__in=OPEN):
            approvals.withdraw(run, "A dispatcher chose a store.", actor=actor)
        shipment.diversions.filter(status=DiversionStatus.EN_ROUTE).update(status=DiversionStatus.ENDED)
        log.record(shipment, "diversion.overridden", f"Chose {chosen}: {reason}", actor=actor)
        divert(shipment, to=trip, fix=fix, emergency=False, reason=f"{actor}: {reason}", run=None, actor=actor)
        clear_alarms(shipment, RESCUE_ALARMS)
    return shipment


def instruct(shipment: Shipment, *, actor: log.Actor, **instructions: Any) -> Shipment:
    """Set `ask_first` or `driver_contact`."""
    with transaction.atomic():
        shipment = journeys.lock_if(shipment, [Journey.PLANNED, *WATCHED], "take new instructions")
        lifecycle.advance(
            shipment, "instructed", "Changed what to do if it fails.", at=shipment.now, actor=actor, **instructions
        )
    return shipment


def call_off(shipment: Shipment, *, reason: str, diversion_id: int | None = None, actor: log.Actor) -> Shipment:
    """The truck goes on to its destination, and the agent leaves it alone for the rest of this incident."""
    with transaction.atomic():
        shipment = journeys.lock_if(shipment, [Journey.REROUTED], "have a diversion called off")
        if diversion_id not in (None, (current := shipment.diversions.latest("id")).pk):
            raise Refused(f"That diversion has ended, and the load is now bound for {current.warehouse}. Look again.")
        _back_to_plan(shipment, "called_off", f"The diversion was called off: {reason}", actor)
        shipment.incidents.filter(closed_at=None).update(hands_off=True)
    return shipment


def resume(shipment: Shipment, *, reason: str, actor: log.Actor) -> Shipment:
    with transaction.atomic():
        shipment = journeys.lock_if(shipment, [Journey.STAGED], "resume its journey")
        _back_to_plan(shipment, "resumed", f"Left the store for {shipment.destination_name}: {reason}", actor)
        clear_alarms(shipment, [AlarmKind.UNSAFE_STORE])
    return shipment


def answer(diversion: Diversion, *, party: str, accept: bool, reason: str) -> None:
    """The store's or the driver's word. A refusal brings the next option."""
    actor = f"The {party} (by link)"
    with transaction.atomic():
        shipment = Shipment.objects.lock(diversion.shipment_id)
        diversion.refresh_from_db()
        if diversion.status != DiversionStatus.EN_ROUTE:
            raise Refused("This diversion is over, so there is nothing to answer.")
        if not accept:
            Diversion.objects.filter(pk=diversion.pk).update(declined=True)
            _replan(shipment, f"The {party} declined {diversion.warehouse}. {reason}".strip(), actor)
        elif party not in diversion.accepted_by:
            Diversion.objects.filter(pk=diversion.pk).update(accepted_by=[*diversion.accepted_by, party])
            log.record(shipment, "diversion.accepted", f"The {party} accepted {diversion.warehouse}.", actor=actor)


def _replan(shipment: Shipment, reason: str, actor: log.Actor) -> None:
    _back_to_plan(shipment, "called_off", f"The diversion was called off. {reason}", actor)
    incidents.try_again(shipment, after=timedelta())


def _back_to_plan(shipment: Shipment, kind: str, summary: str, actor: log.Actor) -> None:
    """Ending the diversion frees the store's room."""
    shipment.diversions.exclude(status=DiversionStatus.ENDED).update(status=DiversionStatus.ENDED)
    fix, plan = shipment.exposure().fix, shipment.routes.earliest("id").points
    shipment.routes.create(points=travel.rest_of(plan, fix.point) if fix else plan, issued_at=shipment.now)
    lifecycle.advance(shipment, kind, summary, at=shipment.now, actor=actor, journey=Journey.IN_TRANSIT)
