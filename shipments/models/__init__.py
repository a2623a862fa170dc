from shipments.models.catalog import Hazard, Lot, Product, Rule, StabilityBudget, Warehouse
from shipments.models.excursion import Alarm, AlarmKind, Excursion, Incident
from shipments.models.records import FileStatus, LoggerFile, Meaning, Signature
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
from shipments.models.simulation import SimulatedTruck, Speed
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
    "FileStatus",
    "Hazard",
    "Incident",
    "IngestKey",
    "Journey",
    "LifecycleEvent",
    "LoggerFile",
    "Lot",
    "Meaning",
    "Product",
    "Reading",
    "Route",
    "Rule",
    "Shipment",
    "Signature",
    "SimulatedTruck",
    "Speed",
    "StabilityBudget",
    "Warehouse",
]
