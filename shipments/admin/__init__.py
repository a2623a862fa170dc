from shipments.admin import catalog, history, shipment

__all__ = ["catalog", "history", "shipment"]
