"""The data folder and what lies where in it."""

import hashlib
import os
import pwd
import secrets
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import PlatformDirs

FOLDERS = PlatformDirs("sentinel")
LONGEST_SOCKET_FOLDER = 80  # A Unix socket's whole path must fit in about 100 bytes.


def server_account() -> pwd.struct_passwd | None:
    """Who runs the embedded servers, if not the current user: PostgreSQL refuses root."""
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def default_folder(name: str) -> Path:
    # `nobody` cannot enter root's home.
    return (Path("/var/lib/sentinel") if server_account() else FOLDERS.user_data_path) / name


def cache_folder() -> Path:
    return FOLDERS.site_cache_path if server_account() else FOLDERS.user_cache_path


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def open(cls, path: Path | None) -> Self:
        home = cls((path or default_folder("main")).expanduser().resolve())
        try:
            home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            home.run.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise ImproperlyConfigured(
                f"SENTINEL_HOME: cannot use {home.path} ({error.strerror}). Choose a folder that you can write to."
            ) from None
        return home

    @property
    def run(self) -> Path:
        """Locks, logs and the supervisors' configuration."""
        return self.path / "run"

    @property
    def postgres(self) -> Path:
        return self.path / "postgres"

    @property
    def sockets(self) -> Path:
        inside = self.path / "sockets"
        # The path goes into URLs as it is.
        if len(bytes(inside)) <= LONGEST_SOCKET_FOLDER and inside.as_uri() == f"file://{inside}":
            return inside
        return Path("/tmp", f"sentinel-{hashlib.sha256(bytes(self.path)).hexdigest()[:16]}")  # noqa: S108

    @property
    def valkey_socket(self) -> Path:
        return self.sockets / "valkey.sock"

    def lock(self, name: str) -> FileLock:
        return FileLock(self.run / f"{name}.lock")

    def secret_key(self) -> str:
        file = self.path / "secret_key"
        with self.lock("secret"):
            if not file.exists() or not file.stat().st_size:
                file.touch(mode=0o600)
                file.write_text(secrets.token_urlsafe(50))
            return file.read_text()

    def give_to_servers(self, folder: Path) -> None:
        """Make a folder that only the servers' account can enter: their sockets ask for no password."""
        account = server_account()
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid not in {os.geteuid(), account and account.pw_uid}:
            raise ImproperlyConfigured(f"SENTINEL_HOME: {folder} belongs to another user. Run Sentinel as that user.")
        folder.chmod(0o700)
        if account:
            os.chown(folder, account.pw_uid, account.pw_gid)
            self.path.chmod(self.path.stat().st_mode | stat.S_IXOTH)
