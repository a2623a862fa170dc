from typing import Any

from django.urls import include, path, re_path
from rest_framework.routers import SimpleRouter

from shipments import assignments, diversions, forms, journeys
from shipments.api import catalog as catalog_api
from shipments.api import quality as quality_api
from shipments.api import shipment as shipment_api
from shipments.api import simulation as simulation_api
from shipments.models.fields import CODE_PATTERN
from shipments.views import first_steps, handover, places, quality, shipment, simulation

CODE = f"(?P<code>{CODE_PATTERN})"


def _change(name: str, change: Any, **options: Any) -> Any:
    return path(f"{name.replace('_', '-')}/", shipment.change, {"change": change, **options}, name=name)


one_shipment = [
    path("", shipment.shipment_page, name="shipment"),
    path("audit/", shipment.audit_trail, name="audit_trail"),
    path("readings/", shipment.readings, name="readings"),
    path("handover/", handover.handover, name="handover"),
    path("sign/", quality.sign, name="sign"),
    path("close-excursion/", quality.close_excursion, name="close_excursion"),
    path("download/<str:name>", quality.download, name="download"),
    path("files/", quality.upload, name="upload"),
    path("files/<int:pk>/", quality.logger_file, name="logger_file"),
    path("files/<int:pk>/answer/", quality.answer, name="answer"),
    path("files/<int:pk>/original/", quality.original, name="original"),
    _change("depart", journeys.depart, form=forms.MomentForm),
    _change("dock", journeys.record_docking, form=forms.MomentForm),
    _change("deliver", journeys.record_delivery, form=forms.MomentForm),
    _change("cancel", journeys.cancel, form=forms.ReasonForm),
    _change("attach", assignments.attach, form=forms.AttachForm),
    _change("detach", assignments.detach, form=forms.DetachForm),
    _change("divert", diversions.override, form=forms.OverrideForm, then="handover"),
    _change("call_off", diversions.call_off, form=forms.CallOffForm, then="handover"),
    _change("resume", diversions.resume, form=forms.ReasonForm, then="handover"),
    _change("instruct", diversions.instruct, form=forms.InstructionsForm, then="handover"),
]
simulator = [
    path("", simulation.simulation, name="simulation"),
    re_path(rf"^(?:{CODE}/)?start/$", simulation.switch, {"running": True}, name="start_simulator"),
    re_path(rf"^(?:{CODE}/)?stop/$", simulation.switch, {"running": False}, name="stop_simulator"),
    re_path(rf"^{CODE}/replay/$", simulation.replay, name="replay"),
]
urlpatterns = [
    path("shipments/", shipment.shipment_list, name="shipments"),
    re_path(rf"^shipments/{CODE}/", include(one_shipment)),
    path("new-shipment/", shipment.new_shipment, name="new_shipment"),
    path("handover/<str:token>/", handover.by_link, name="handover_link"),
    path("quality/", quality.queue, name="quality"),
    path("map/", places.live_map, name="map"),
    path("map/hazards/", places.add_hazard, name="add_hazard"),
    path("map/hazards/<int:pk>/lift/", places.lift_hazard, name="lift_hazard"),
    path("stores/", places.store_list, name="stores"),
    re_path(rf"^stores/{CODE}/$", places.store, name="store"),
    path("new-store/", places.new_store, name="new_store"),
    path("places/", places.suggestions, name="places"),
    path("first-reading/", first_steps.first_reading, name="first_reading"),
    path("simulation/", include(simulator)),
]

router = SimpleRouter()
router.register("shipments", shipment_api.ShipmentViewSet)
router.register(f"shipments/{CODE}/files", quality_api.LoggerFileViewSet)
router.register(f"shipments/{CODE}/signatures", quality_api.SignatureViewSet)
router.register("lots", quality_api.LotViewSet)
router.register("warehouses", catalog_api.WarehouseViewSet)
router.register("hazards", catalog_api.HazardViewSet)
router.register("devices", catalog_api.DeviceViewSet)
router.register("products", catalog_api.ProductViewSet)
router.register("places", catalog_api.PlaceViewSet, basename="place")
router.register("ingest-keys", catalog_api.IngestKeyViewSet)
router.register("simulation", simulation_api.SimulationViewSet, basename="simulation")
