import pytest
from django.contrib.auth.models import Group
from django.core.cache import cache

from audit import log
from audit.models import Entry
from sentinel_site.accounts import tasks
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


def log_in(client, name="viewer", password="correct horse"):
    return client.post("/api/v1/auth/token/", {"username": name, "password": password}, "application/json").json()


def me(client, tokens):
    return client.get("/api/v1/me/", headers={"Authorization": f"Bearer {tokens['access']}"})


def test_revoking_a_login_ends_its_tokens_and_no_others(client, staff):
    staff("viewer")
    first, second = log_in(client), log_in(client)
    renewed = client.post("/api/v1/auth/token/refresh/", first, "application/json").json()
    assert me(client, renewed).json()["roles"] == ["viewer"]

    assert client.post("/api/v1/auth/token/revoke/", first, "application/json").json() == {"revoked": True}
    assert [me(client, each).status_code for each in (first, renewed, second)] == [401, 401, 200]
    assert client.post("/api/v1/auth/token/refresh/", first, "application/json").status_code == 401


def test_a_new_password_ends_every_token(client, staff):
    staff("viewer")
    tokens = log_in(client)
    headers = {"Authorization": f"Bearer {tokens['access']}"}

    def change(old):
        body = {"old_password": old, "new_password": "a much better one"}
        return client.post("/api/v1/me/password/", body, "application/json", headers=headers)

    assert change("guess").json()["fields"] == {"old_password": ["That is not your password."]}
    assert change("correct horse").status_code == 204
    assert me(client, tokens).status_code == 401
    assert client.post("/api/v1/auth/token/refresh/", tokens, "application/json").status_code == 401


def test_an_invitation_is_mailed_and_its_link_works_once(api, client, configure, mailoutbox):
    configure(mail_url="smtp://unused")
    person = api.post("/api/v1/users/", {"username": "new", "email": "new@example.org", "roles": ["quality"]}).data
    replaced, link = (api.post(f"/api/v1/users/{person['id']}/link/").data["link"] for _ in range(2))
    assert link in mailoutbox[1].body
    assert "has been used" in client.get(replaced).text

    client.post(client.get(link).url, {"new_password1": "a long secret", "new_password2": "a long secret"})
    assert me(client, log_in(client, "new", "a long secret")).json()["roles"] == ["quality"]
    assert "has been used" in client.get(link, follow=True).text
    assert link.split("/")[-2] not in str(list(Entry.objects.values_list()))


def test_a_reset_mail_goes_once_and_only_to_an_active_account(staff, configure, mailoutbox):
    configure(mail_url="smtp://unused")
    cache.clear()
    User.objects.filter(pk__in=[staff("viewer").pk, staff("quality").pk]).update(email="same@example.org")
    User.objects.filter(username="quality").update(is_active=False)
    for address in ("SAME@example.org", "same@example.org", "nobody@example.org"):
        tasks.mail_reset_links(address, "https://sentinel.example.org")

    [mail] = mailoutbox
    assert "user name is viewer" in mail.body


@pytest.mark.parametrize("change", [{"is_active": False}, {"roles": ["viewer"]}])
def test_an_administrator_cannot_lock_themselves_out(api, client, staff, change):
    client.force_login(staff("administrator"))
    in_admin = client.post(f"/admin/accounts/user/{staff('administrator').pk}/change/", {}, follow=True)

    assert "would lock you out" in in_admin.text
    assert api.patch(f"/api/v1/users/{staff('administrator').pk}/", change).status_code == 409
    assert User.objects.get().has_perm("accounts.change_user")


def test_the_first_login_adopts_the_browsers_zone(client, staff):
    staff("viewer")
    for zone in ("nonsense", "Asia/Kolkata", "Europe/Paris"):
        client.post("/login/", {"username": "viewer", "password": "correct horse", "zone": zone})

    assert 'data-zone="Asia/Kolkata"' in client.get("/").text
