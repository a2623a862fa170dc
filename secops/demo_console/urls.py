from django.urls import path

from secops.demo_console import views

urlpatterns = [
    path("", views.home, name="demo_console"),
    path("style.css", views.style, name="demo_console_style"),
    path("api/<slug:kind>/<str:name>/", views.record_json, name="demo_console_json"),
    path("api/<slug:kind>/<str:name>/containment/<slug:tag>/", views.containment, name="demo_console_containment"),
    path("<slug:kind>/<str:name>/", views.record_page, name="demo_record"),
]
