from django.conf import settings
from django.contrib.auth.models import Group
from django.utils.crypto import salted_hmac

from sentinel_site.accounts.models import User
from sentinel_site.accounts.roles import ROLES


def issue_demo_logins() -> dict[str, str]:
    """A user name and password per role. An account that already exists is left as it is."""
    logins = {}
    for role in ROLES:
        # Derived from this install's secret, so every start can print it without storing it.
        password = salted_hmac("demo-login", role, settings.SECRET_KEY, algorithm="sha256").hexdigest()[:16]
        user = User.objects.filter(username=role).first()
        if user is None:
            user = User.objects.create_user(role, password=password, is_staff=True, is_demo=True)
            user.groups.add(Group.objects.get(name=role))
        logins[role] = password if user.is_demo else "(an existing account; its password is unchanged)"
    return logins
