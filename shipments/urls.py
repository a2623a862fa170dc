from django.urls import include, path, re_path
from rest_framework.routers import SimpleRouter

from shipments import diversions, forms, handover, journeys, views
from shipments.api import quality as quality_api
from shipments.api import views as api
from shipments.models.fields import CODE_PATTERN
from shipments.quality import views as quality

one_shipment = [
    path("", views.shipment_page, name="shipment"),
    path("audit/", views.audit_trail, name="audit_trail"),
    path("readings/", views.readings, name="readings"),
    path("handover/", handover.handover, name="handover"),
    path("divert/", handover.decide, {"change": diversions.override, "form": forms.OverrideForm}, name="override"),
    path("call-off/", handover.decide, {"change": diversions.call_off}, name="call_off"),
    path("resume/", handover.decide, {"change": diversions.resume}, name="resume"),
    path("sign/", quality.sign, name="sign"),
    path("close-excursion/", quality.close_excursion, name="close_excursion"),
    path("download/<str:name>", quality.download, name="download"),
    path("files/", quality.upload, name="upload"),
    path("files/<int:pk>/", quality.logger_file, name="logger_file"),
    path("files/<int:pk>/answer/", quality.answer, name="answer"),
    path("files/<int:pk>/original/", quality.original, name="original"),
    path("depart/", views.record, {"milestone": journeys.depart}, name="depart"),
    path("dock/", views.record, {"milestone": journeys.record_docking}, name="dock"),
    path("deliver/", views.record, {"milestone": journeys.record_delivery}, name="deliver"),
    path("cancel/", views.cancel, name="cancel"),
]
urlpatterns = [
    path("shipments/", views.shipment_list, name="shipments"),
    re_path(rf"^shipments/(?P<code>{CODE_PATTERN})/", include(one_shipment)),
    path("handover/<str:token>/", handover.by_link, name="handover_link"),
    path("quality/", quality.queue, name="quality"),
    path("new-shipment/", views.new_shipment, name="new_shipment"),
    path("simulation/start/", views.switch_simulator, {"running": True}, name="start_simulator"),
    path("simulation/stop/", views.switch_simulator, {"running": False}, name="stop_simulator"),
    path("simulation/shipments/", views.add_simulated_shipment, name="add_simulated_shipment"),
]

router = SimpleRouter()
router.register("shipments", api.ShipmentViewSet)
router.register(f"shipments/(?P<code>{CODE_PATTERN})/files", quality_api.LoggerFileViewSet)
router.register(f"shipments/(?P<code>{CODE_PATTERN})/signatures", quality_api.SignatureViewSet)
router.register("lots", quality_api.LotViewSet)
router.register("warehouses", api.WarehouseViewSet)
router.register("hazards", api.HazardViewSet)
router.register("devices", api.DeviceViewSet)
router.register("products", api.ProductViewSet)
router.register("ingest-keys", api.IngestKeyViewSet)
router.register("simulation", api.SimulationViewSet, basename="simulation")
