from django.urls import path

from secops.demo_console import views

urlpatterns = [
    path("", views.home, name="demo_console"),
    path("style.css", views.style, name="demo_console_style"),
    path("api/<slug:kind>/<str:name>/", views.record_json),
    path("api/<slug:kind>/<str:name>/containment/<slug:tag>/", views.containment),
    path("<slug:kind>/<str:name>/", views.record_page, name="demo_record"),
]
