import re
from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured

from sentinel_site import config
from sentinel_site.launcher.home import Home
from tests.product import Product, free_port


def test_the_defaults_are_safe(settings):
    assert config.load().debug is False
    assert (settings.HOME.path / "secret_key").read_text() == settings.SECRET_KEY
    assert (settings.HOME.path / "secret_key").stat().st_mode & 0o077 == 0


def test_each_data_folder_keeps_its_own_secret(tmp_path):
    first, second = Home.open(tmp_path / "a"), Home.open(tmp_path / "b")

    assert first.secret_key() == first.secret_key() != second.secret_key()


@pytest.mark.parametrize("name", ["x" * 120, "my data"])
def test_a_long_or_odd_folder_still_gets_a_usable_socket_path(tmp_path, name):
    assert re.fullmatch(r"[\w/.-]{1,100}", str(Home.open(tmp_path / name).valkey_socket))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SENTINEL_DEBUG", "perhaps"),
        ("SENTINEL_WEIGHT_SAFETY", "0.9"),
        ("SENTINEL_SIM_TICK_SECONDS", "0"),
        ("SENTINEL_TRUCK_SPEED_KMH", "nan"),
        ("SENTINEL_TIME_ZONE", "Mars/Olympus"),
        ("SENTINEL_SECRET_KEY", "hunter2"),
        ("SENTINEL_REROUTE_PROVIDER", "groq"),
        ("DATABASE_URL", "mysql://me:hunter2@localhost/db"),
        ("DATABASE_URL", "postgresql://me:hunter2#@localhost/db"),
        ("REDIS_URL", "localhost:6379"),
        ("REDIS_URL", "redis://:hunter2/@localhost"),
    ],
)
def test_a_bad_value_is_reported_by_name_without_its_secret(monkeypatch, name, value):
    monkeypatch.setenv(name, value)

    with pytest.raises(ImproperlyConfigured, match=name) as refusal:
        config.load()
    assert "hunter2" not in str(refusal.value)


def test_an_unreachable_database_is_reported_by_name():
    port = free_port()
    urls = {"DATABASE_URL": f"postgresql://me:hunter2@127.0.0.1:{port}/db", "REDIS_URL": f"redis://127.0.0.1:{port}"}
    with Product(**urls) as product:
        result = product.run("up")

    assert result.returncode == 1
    assert "DATABASE_URL: cannot connect" in result.stderr
    assert "hunter2" not in result.stderr
    assert "Traceback" not in result.stderr


def test_the_example_file_lists_every_setting_with_its_default(monkeypatch):
    listed = dict(re.findall(r"^# ?([A-Z_]+)=(.*)$", Path(".env.example").read_text(), re.MULTILINE))
    fields = config.Config.model_fields
    assert set(listed) >= {field.validation_alias or config.variable_name(name) for name, field in fields.items()}

    monkeypatch.delenv("SENTINEL_HOME")
    defaults = config.load().model_dump()
    for name, value in listed.items():
        monkeypatch.setenv(name, value)
    assert config.load().model_dump() == defaults
