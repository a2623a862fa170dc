from django.contrib import admin
from django.urls import include, path
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularAPIView
from rest_framework.routers import SimpleRouter

import agents.urls
import audit.views
import secops.urls
import shipments.urls
from audit.api import EntryViewSet
from sentinel_site import errors, health, metrics, views
from sentinel_site.accounts import urls as accounts
from sentinel_site.api.dashboard import DashboardViewSet
from sentinel_site.notifications import views as notifications
from sentinel_site.notifications.api import NoticeViewSet

handler400, handler403 = errors.bad_request, errors.forbidden
handler404, handler500 = errors.not_found, errors.server_error

router = SimpleRouter()
router.register("notices", NoticeViewSet)
router.register("audit", EntryViewSet)
router.register("dashboard", DashboardViewSet, basename="dashboard")
api = [
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    *accounts.api_urls,
    *shipments.urls.router.urls,
    *secops.urls.router.urls,
    *router.urls,
    *agents.urls.router.urls,
]
urlpatterns = [
    path("api/v1/", include((api, "api"))),
    path("", views.overview, name="overview"),
    path("", include(accounts)),
    path("", include(shipments.urls)),
    path("", include(secops.urls)),
    path("", include(agents.urls)),
    path("alarms/", notifications.alarms, name="alarms"),
    path("alarms/<int:pk>/acknowledge/", notifications.acknowledge, name="acknowledge"),
    path("audit/", audit.views.entries, name="audit"),
    path("audit/export.csv", audit.views.export, name="audit_export"),
    path("api-reference/", TemplateView.as_view(template_name="api_reference.html"), name="api_docs"),
    path("health/", health.health, name="health"),
    path("metrics", metrics.metrics, name="metrics"),
    path("admin/", admin.site.urls),
]
