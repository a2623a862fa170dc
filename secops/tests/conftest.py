import pytest

from secops.demo_console import seed
from secops.models import Integration


@pytest.fixture
def console(live_server, transactional_db, configure, monkeypatch):
    """The mock console over HTTP, read through its JSON API unless a test names a browser."""
    seed.install()
    environment = seed.environment(live_server.url)
    for name in ("SENTINEL_READ_DEMO", "SENTINEL_WRITE_DEMO"):
        monkeypatch.setenv(name, environment[name])
    configure(demo_url=live_server.url, demo_write_digest=environment["SENTINEL_DEMO_WRITE_DIGEST"], browser="none")
    return environment


@pytest.fixture
def approver(staff):
    return staff("approver")


@pytest.fixture
def integrate(db, monkeypatch):
    def add(kind, url, read="", write="", **options):
        monkeypatch.setenv(f"SENTINEL_READ_{kind.upper()}", read)
        monkeypatch.setenv(f"SENTINEL_WRITE_{kind.upper()}", write)
        system = Integration(slug=kind, name=kind, kind=kind, url=url, options=options, may_act=True)
        system.full_clean()
        system.save()
        return system

    return add
