from django.contrib import admin
from django.contrib.auth import views as auth
from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView
from rest_framework.routers import SimpleRouter
from rest_framework_simplejwt.views import TokenObtainPairView, TokenRefreshView

import agents.urls
import secops.urls
import shipments.urls
from sentinel_site import health, views
from sentinel_site.notifications import views as notifications
from sentinel_site.notifications.api import NoticeViewSet

router = SimpleRouter()
router.register("notices", NoticeViewSet)
api = [
    path("auth/token/", TokenObtainPairView.as_view()),
    path("auth/token/refresh/", TokenRefreshView.as_view()),
    path("schema/", SpectacularAPIView.as_view()),
    *shipments.urls.router.urls,
    *secops.urls.api_urls,
    *router.urls,
    *agents.urls.router.urls,
]
urlpatterns = [
    path("", views.overview, name="overview"),
    path("", include(shipments.urls)),
    path("", include(secops.urls)),
    path("", include(agents.urls)),
    path("alarms/", notifications.alarms, name="alarms"),
    path("alarms/count/", notifications.ringing_count, name="ringing_count"),
    path("alarms/<int:pk>/acknowledge/", notifications.acknowledge, name="acknowledge"),
    path("login/", auth.LoginView.as_view(template_name="login.html"), name="login"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path("health/", health.health, name="health"),
    path("api/v1/", include((api, "api"))),
    path("admin/", admin.site.urls),
]
