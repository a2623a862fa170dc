from shipments.models.catalog import Hazard, Product, Rule, Warehouse
from shipments.models.excursion import Alarm, AlarmKind, Excursion, Incident
from shipments.models.shipment import (
    HOLDS_CAPACITY,
    MOVING,
    WATCHED,
    Condition,
    Diversion,
    DiversionStatus,
    Journey,
    LifecycleEvent,
    Route,
    Shipment,
)
from shipments.models.simulation import SimulatedTruck
from shipments.models.telemetry import Assignment, Device, IngestKey, Reading

__all__ = [
    "HOLDS_CAPACITY",
    "MOVING",
    "WATCHED",
    "Alarm",
    "AlarmKind",
    "Assignment",
    "Condition",
    "Device",
    "Diversion",
    "DiversionStatus",
    "Excursion",
    "Hazard",
    "Incident",
    "IngestKey",
    "Journey",
    "LifecycleEvent",
    "Product",
    "Reading",
    "Route",
    "Rule",
    "Shipment",
    "SimulatedTruck",
    "Warehouse",
]
