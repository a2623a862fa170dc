import pytest
from django.contrib.auth.models import Group

from audit import log
from sentinel_site.accounts.demo import issue_demo_logins
from sentinel_site.accounts.models import User

pytestmark = pytest.mark.django_db


def test_the_demo_prints_a_working_login_per_role_on_every_start():
    logins = issue_demo_logins()

    assert issue_demo_logins() == logins
    assert len(set(logins.values())) == Group.objects.count() == 6
    assert all(User.objects.get(username=role).check_password(password) for role, password in logins.items())


def test_the_demo_leaves_an_existing_account_alone():
    owner = User.objects.create_user("administrator", password="my own")

    assert "existing account" in issue_demo_logins()["administrator"]
    owner.refresh_from_db()
    assert owner.check_password("my own")
    assert not owner.groups.exists()


def test_a_demo_password_that_was_changed_is_no_longer_printed():
    issue_demo_logins()
    viewer = User.objects.get(username="viewer")
    viewer.set_password("my own")
    viewer.save()

    assert "existing account" in issue_demo_logins()["viewer"]


@pytest.mark.parametrize("path", ["/login/", "/api/v1/auth/token/"])
def test_guessing_locks_the_login(client, staff, path):
    staff("viewer")
    as_json = {"content_type": "application/json"} if "api" in path else {}
    for _ in range(10):
        client.post(path, {"username": "viewer", "password": "guess"}, **as_json)

    assert client.post(path, {"username": "viewer", "password": "correct horse"}, **as_json).status_code in (401, 429)


def test_a_change_of_role_is_logged(client, staff):
    user, quality = staff("viewer"), Group.objects.get(name="quality")
    client.force_login(staff("administrator"))
    form = {"username": "viewer", "groups": [quality.pk], "date_joined_0": "2026-01-01", "date_joined_1": "09:00"}
    client.post(f"/admin/accounts/user/{user.pk}/change/", form)

    entry = log.trail(user).get()
    assert (entry.actor, entry.details["roles"]) == ("administrator", ["quality"])
