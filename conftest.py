import os
from importlib import import_module

import pytest
from django.apps import apps
from django.conf import settings as django_settings
from django.contrib.auth.models import Group
from django.db import connection
from django.db.migrations import RunPython
from django.db.models.signals import post_migrate
from hypothesis import settings as hypothesis
from playwright.sync_api import sync_playwright
from rest_framework.test import APIClient

from secops.consoles.browser import QUIET, find_chromium
from sentinel_site.accounts.models import User
from sentinel_site.launcher import embedded, preflight
from shipments.models import Product
from tests.model_server import ModelServer

SEEDING_MIGRATIONS = [
    "shipments.migrations.0002_example_product",
    "shipments.migrations.0004_example_profiles",
    "secops.migrations.0002_defaults",
    "sentinel_site.notifications.migrations.0002_default_routes",
    "sentinel_site.notifications.migrations.0003_hazard_route",
]

hypothesis.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FAIL_ON_SKIP"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    with embedded.servers(django_settings.HOME, django_settings.ENV):
        yield
        preflight.disconnect()


def seed_again(**_):
    """A test that commits empties every table afterwards, of what the migrations put there too."""
    for name in SEEDING_MIGRATIONS:
        for operation in import_module(name).Migration.operations:
            if isinstance(operation, RunPython):
                operation.code(apps, None)


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    # Tests that commit are cleaned up with TRUNCATE. One test turns the guard back on.
    with django_db_blocker.unblock(), connection.cursor() as cursor:
        cursor.execute("SELECT tgname FROM pg_trigger WHERE tgname LIKE '%never_emptied%'")
        cursor.execute(f"ALTER TABLE audit_entry DISABLE TRIGGER {cursor.fetchone()[0]}")
    post_migrate.connect(seed_again, sender=apps.get_app_config("audit"))
    yield
    # Channels' test client keeps its threads from closing their connections, which would block the drop.
    with django_db_blocker.unblock(), connection.cursor() as cursor:
        others = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        cursor.execute(f"SELECT pg_terminate_backend(pid) FROM {others}")


@pytest.fixture
def vaccine(db):
    return Product.objects.get(slug="vaccine-2-8")


@pytest.fixture
def configure(settings):
    def change(**values):
        settings.ENV = settings.ENV.model_copy(update=values)

    return change


@pytest.fixture
def staff(db):
    def with_role(role, name=None):
        user = User.objects.filter(username=name or role).first()
        user = user or User.objects.create_user(name or role, password="correct horse", is_staff=True)
        user.groups.add(Group.objects.get(name=role))
        return user

    return with_role


@pytest.fixture
def api_as(staff):
    def client(role, name=None):
        api = APIClient()
        api.force_authenticate(staff(role, name))
        return api

    return client


@pytest.fixture
def api(api_as):
    return api_as("administrator")


@pytest.fixture(params=["groq", "anthropic"])
def model(request, configure, monkeypatch):
    """Each real SDK in turn, talking to a local stand-in for its provider."""
    with ModelServer(request.param) as server:
        monkeypatch.setenv(f"{request.param.upper()}_BASE_URL", server.url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        configure(**{f"{request.param}_api_key": "secret-model-key"})
        yield server


@pytest.fixture
def chromium():
    return find_chromium() or pytest.skip("Chromium is not on PATH")


@pytest.fixture
def page(chromium):
    """A browser tab. The test fails if a page logs an error or asks another host for anything."""
    problems = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        tab = browser.new_page(viewport={"width": 1400, "height": 900})
        tab.on("pageerror", problems.append)
        tab.on("console", lambda line: line.type == "error" and problems.append(line.text))
        tab.on("request", lambda sent: "//127.0.0.1:" in sent.url or problems.append(sent.url))
        tab.problems = problems
        yield tab
        browser.close()
    assert problems == []
