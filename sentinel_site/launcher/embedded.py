"""The PostgreSQL and Valkey that run from the data folder when no others are named."""

import fcntl
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import redis
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

from sentinel_site.config import Config
from sentinel_site.launcher.home import Home, cache_folder, server_account
from sentinel_site.launcher.supervisor import Program, Supervisor

START_SECONDS = 120  # Recovery after a crash replays the write-ahead log.
WAY_OUT = "To use servers of your own instead, set DATABASE_URL and REDIS_URL."


@contextmanager
def servers(home: Home, config: Config) -> Iterator[None]:
    """Find or start the servers. Commands share them, and the last one to leave stops them."""
    wanted = {}
    if not config.database_url:
        wanted["postgres"] = (_postgres, _postgres_answers)
    if not config.redis_url:
        wanted["valkey"] = (_valkey, _valkey_answers)
    if not wanted:
        yield
        return

    supervisor, log = Supervisor(home.run / "servers.conf"), home.run / "servers.log"
    with (home.run / "users.lock").open("w") as users:
        try:
            with home.lock("servers"):
                fcntl.flock(users, fcntl.LOCK_SH)
                if not supervisor.is_running():
                    programs = install()
                    home.give_to_servers(home.sockets)
                    with log.open("a") as output:
                        supervisor.start(
                            {name: make(home, programs) for name, (make, _) in wanted.items()}, output=output
                        )
            deadline = time.monotonic() + START_SECONDS
            while not all(answers(home) for _, answers in wanted.values()):
                if time.monotonic() > deadline:
                    raise ImproperlyConfigured(f"The embedded servers did not start; see {log}. {WAY_OUT}")
                time.sleep(0.05)
            yield
        finally:
            with home.lock("servers"), suppress(BlockingIOError):
                fcntl.flock(users, fcntl.LOCK_UN)
                fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                supervisor.stop()
                shutil.rmtree(home.sockets, ignore_errors=True)
                fcntl.flock(users, fcntl.LOCK_UN)


def install() -> Path:
    """The folder of the servers' programs, which are downloaded once."""
    prefix = cache_folder() / "postgresql-18-valkey-9"
    complete = prefix / "complete"
    with FileLock(prefix.with_suffix(".lock")):
        if not complete.exists():
            print("Downloading PostgreSQL and Valkey from conda-forge (about 50 MB, once)...", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            command = [sys.executable, "-m", "sentinel_site.launcher.download", str(prefix)]
            if subprocess.run(command, umask=0o022).returncode:
                raise ImproperlyConfigured(f"PostgreSQL and Valkey could not be downloaded. {WAY_OUT}")
            complete.touch()
    return prefix / "bin"


def _as_server(command: list[str], **options: str) -> Program:
    account = server_account()
    return Program(command, {"directory": "/", **options, **({"user": account.pw_name} if account else {})})


def _postgres(home: Home, programs: Path) -> Program:
    if not home.postgres.exists():
        _create_cluster(home, programs)
    flags = ["-k", str(home.sockets), "-h", "", "-p", "5432", "--max_connections=200", "--max_wal_size=2GB"]
    return _as_server([str(programs / "postgres"), "-D", str(home.postgres), *flags], stopsignal="INT")


def _create_cluster(home: Home, programs: Path) -> None:
    # Built aside and renamed, so that an interrupted first start leaves no half-made cluster.
    draft, account = home.path / "postgres-draft", server_account()
    shutil.rmtree(draft, ignore_errors=True)
    home.give_to_servers(draft)
    made = subprocess.run(
        [programs / "initdb", "--username=sentinel", "--auth=trust", "--encoding=UTF8", "--locale=C",
         "--locale-provider=builtin", "--builtin-locale=C.UTF-8", draft],
        user=account.pw_uid if account else None,
        group=account.pw_gid if account else None,
        cwd="/",
        capture_output=True,
        text=True,
    )  # fmt: skip
    if made.returncode:
        reach = f"The user {account.pw_name} must be able to enter every folder above it. " if account else ""
        raise ImproperlyConfigured(
            f"SENTINEL_HOME: cannot create a database in {home.path}. {reach}{WAY_OUT}\n{made.stderr.strip()}"
        )
    draft.rename(home.postgres)


def _valkey(home: Home, programs: Path) -> Program:
    # Nothing is saved: PostgreSQL holds all truth.
    flags = ["--port", "0", "--save", "", "--set-proc-title", "no", "--loglevel", "warning"]
    return _as_server([str(programs / "valkey-server"), "--unixsocket", str(home.valkey_socket), *flags])


def _postgres_answers(home: Home) -> bool:
    with suppress(psycopg.OperationalError):
        psycopg.connect(host=str(home.sockets), port=5432, user="sentinel", dbname="postgres").close()
        return True
    return False


def _valkey_answers(home: Home) -> bool:
    with suppress(redis.RedisError), redis.Redis.from_url(f"unix://{home.valkey_socket}") as client:
        return bool(client.ping())
    return False
