from django.urls import path
from rest_framework.routers import SimpleRouter

from agents import api, views

urlpatterns = [
    path("runs/", views.run_list, name="runs"),
    path("runs/<int:run_id>/", views.run_record, name="run"),
    path("approvals/<int:pk>/", views.decide, name="decide"),
]

router = SimpleRouter()
router.register("runs", api.RunViewSet)
router.register("approvals", api.ApprovalViewSet)
router.register("actions", api.ActionViewSet)
