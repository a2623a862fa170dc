from django.contrib.auth.views import LogoutView
from django.urls import path
from rest_framework.routers import SimpleRouter
from rest_framework_simplejwt.views import TokenViewBase

from sentinel_site.accounts import api, tokens, views

urlpatterns = [
    path("login/", views.Login.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("password/forgotten/", views.forgotten, name="forgotten_password"),
    path("password/set/<uidb64>/<token>/", views.SetPassword.as_view(), name="password_reset_confirm"),
    path("account/", views.account, name="account"),
    path("account/password/", views.ChangePassword.as_view(), name="change_password"),
    path("staff/", views.staff_list, name="staff"),
    path("staff/new/", views.person, name="invite"),
    path("staff/<int:pk>/", views.person, name="person"),
    path("staff/<int:pk>/link/", views.issue_link, name="issue_link"),
]

router = SimpleRouter()
router.register("users", api.UserViewSet)
api_urls = [
    path("auth/token/", TokenViewBase.as_view(serializer_class=tokens.LoginSerializer), name="token"),
    path("auth/token/refresh/", TokenViewBase.as_view(serializer_class=tokens.RenewalSerializer), name="refresh"),
    path("auth/token/revoke/", TokenViewBase.as_view(serializer_class=tokens.RevocationSerializer), name="revoke"),
    path("me/", api.MeView.as_view(), name="me"),
    path("me/password/", api.PasswordView.as_view(), name="password"),
    *router.urls,
]
