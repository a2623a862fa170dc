from datetime import timedelta

from django.db import transaction
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.template.loader import render_to_string

from agents import workflows
from agents.models import Run
from shipments import incidents
from shipments.alarms import raise_alarm
from shipments.models import AlarmKind, Shipment, Warehouse
from shipments.reroute import explanation


def _alarm_a_person(run: Run) -> None:
    shipment = Shipment.objects.lock(run.input["shipment_id"])
    if shipment.incidents.filter(closed_at=None).exists():
        raise_alarm(shipment, AlarmKind.AGENT_FAILED, f"Run {run.pk} failed. Check on this load yourself.")
        incidents.try_again(shipment, after=timedelta(minutes=1))


@receiver(post_save, sender=Warehouse)
def _offer_to_stranded_loads(**_: object) -> None:
    transaction.on_commit(incidents.retry_stranded, robust=True)


workflows.register(
    workflows.Workflow(
        kind=incidents.RUN_KIND,
        graph_builder="shipments.reroute.graph.build",
        about=Shipment,
        queue="reroute",
        view_permission="shipments.view_shipment",
        decide_permission="shipments.change_shipment",
        explain=lambda run: render_to_string("shipments/_decision.html", explanation.explain(run)),
        on_failure=_alarm_a_person,
    )
)
