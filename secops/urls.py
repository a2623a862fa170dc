from django.urls import include, path
from rest_framework.routers import SimpleRouter

from secops import views
from secops.api import views as api

security = [
    path("", views.desk, name="security"),
    path("investigate/", views.investigate, name="investigate"),
    path("alerts/", views.alert_list, name="alerts"),
    path("alerts/<int:pk>/", views.alert_page, name="alert"),
    path("alerts/<int:pk>/audit/", views.audit_trail, name="alert_audit_trail"),
    path("alerts/<int:pk>/close/", views.close, name="close_alert"),
    path("evidence/<int:run_id>/<int:number>/", views.evidence_page, name="evidence"),
    path("evidence/<int:run_id>/<int:number>.png", views.screenshot, name="screenshot"),
    path("reset-demo/", views.reset_demo, name="reset_demo"),
]
containments = [
    path("", views.containments, name="containments"),
    path("<int:pk>/undo/", views.undo, name="undo"),
    path("stop/", views.switch_remediation, {"stopped": True}, name="stop_remediation"),
    path("resume/", views.switch_remediation, {"stopped": False}, name="resume_remediation"),
]
urlpatterns = [
    path("security/", include(security)),
    path("containments/", include(containments)),
    path("demo-console/", include("secops.demo_console.urls")),
]

router = SimpleRouter()
router.register("alert-sources", api.AlertSourceViewSet)
router.register("alerts", api.AlertViewSet)
router.register("investigations", api.InvestigationViewSet, basename="investigation")
router.register("containments", api.ContainmentViewSet, basename="containment")
router.register("remediation", api.RemediationViewSet, basename="remediation")
