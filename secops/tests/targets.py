"""Debian's CrowdSec, OpenLDAP and Alertmanager, each on loopback in a folder of its own."""

import getpass
import grp
import json
import os
import platform
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import httpx
import ldap3
import pytest

from tests.product import free_port, wait_for

ROOT = Path(__file__).parents[2] / ".ci/servers"
LIBRARIES = {
    "LD_LIBRARY_PATH": ":".join(f"{ROOT}/{each}/{platform.machine()}-linux-gnu" for each in ("usr/lib", "lib"))
}
BASE_DN = "dc=example,dc=org"


def program(path):
    return ROOT / path if (ROOT / path).exists() else pytest.skip(f"{path} is missing: run .ci/unpack-servers")


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def folder():
    with tempfile.TemporaryDirectory(prefix="sentinel-target-") as name:
        Path(name).chmod(0o755)
        yield Path(name)


@contextmanager
def serving(command, port, **options):
    server = subprocess.Popen(command, env=LIBRARIES, start_new_session=True, **options)
    try:
        wait_for(lambda: listening(port) or server.poll() is not None)
        assert server.poll() is None
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)  # CrowdSec's notification plugin would outlive it.
        server.wait()


@contextmanager
def alertmanager(webhook=None, key=None):
    binary, port = program("usr/bin/prometheus-alertmanager"), free_port()
    if not Path("/usr/share/prometheus/alertmanager/default.tmpl").exists():
        pytest.skip("Alertmanager's templates are missing: run .ci/unpack-servers")
    hooks = [{"url": webhook, "http_config": {"authorization": {"credentials": key}}}] if webhook else []
    config = {"route": {"receiver": "it", "group_wait": "0s"}, "receivers": [{"name": "it", "webhook_configs": hooks}]}
    with folder() as home:
        (home / "config.yml").write_text(json.dumps(config))
        flags = [f"--config.file={home}/config.yml", f"--storage.path={home}", "--log.level=error"]
        command = [binary, *flags, f"--web.listen-address=127.0.0.1:{port}", "--cluster.listen-address="]
        url = f"http://127.0.0.1:{port}"
        with serving(command, port), httpx.Client(base_url=f"{url}/api/v2/", trust_env=False) as api:
            yield SimpleNamespace(url=url, api=api)


@contextmanager
def crowdsec(webhook=None, key=None):
    """With a webhook, it also watches `auth_log` and reports what it finds."""
    binary, cscli, port = program("usr/bin/crowdsec"), program("usr/bin/cscli"), free_port()
    with folder() as home:
        _configure_crowdsec(home, port, webhook, key)

        def run(*words):
            command = [cscli, "-c", home / "config.yaml", *words]
            return subprocess.run(command, env=LIBRARIES, check=True, capture_output=True, text=True).stdout.strip()

        run("machines", "add", "agent", "--auto", "--force")
        run("machines", "add", "sentinel", "--password", "machine-password", "--file", home / "unused.yaml")
        bouncer_key, url = run("bouncers", "add", "sentinel", "-o", "raw"), f"http://127.0.0.1:{port}"

        def bans(address):
            headers = {"X-Api-Key": bouncer_key, "User-Agent": "test/1"}
            found = httpx.get(f"{url}/v1/decisions", params={"ip": address}, headers=headers, trust_env=False)
            return found.raise_for_status().json() or []

        with serving([binary, "-c", home / "config.yaml", *([] if webhook else ["-no-cs"])], port):
            yield SimpleNamespace(
                url=url,
                cscli=run,
                bans=bans,
                auth_log=home / "auth.log",
                read=bouncer_key,
                write="sentinel:machine-password",
            )


def _configure_crowdsec(home, port, webhook, key):
    shutil.copytree(ROOT / "usr/share/crowdsec/hub", home / "hub")
    shutil.copytree(ROOT / "etc/crowdsec/patterns", home / "patterns")
    for stage, name in [
        ("parsers/s00-raw", "syslog-logs"),
        ("parsers/s01-parse", "sshd-logs"),
        ("scenarios", "ssh-bf"),
    ]:
        (home / stage).mkdir(parents=True)
        (home / stage / f"{name}.yaml").symlink_to(home / "hub" / stage / "crowdsecurity" / f"{name}.yaml")
    for name in ("data", "notifications", "plugins"):
        (home / name).mkdir()
    shutil.copy(ROOT / "usr/lib/crowdsec/plugins/http", home / "plugins/notification-http")
    (home / "auth.log").touch()

    paths = {"config_dir": "", "data_dir": "data", "hub_dir": "hub", "index_path": "hub/.index.json"}
    paths |= {"simulation_path": "simulation.yaml", "notification_dir": "notifications", "plugin_dir": "plugins"}
    files = {
        # No online_client, so it talks to nobody else.
        "config.yaml": {
            "common": {"log_media": "stdout", "log_level": "error"},
            "config_paths": {name: str(home / path) for name, path in paths.items()},
            "crowdsec_service": {"acquisition_path": str(home / "acquis.yaml")},
            "cscli": {"output": "human"},
            "db_config": {"type": "sqlite", "db_path": str(home / "data/crowdsec.db"), "use_wal": True},
            "plugin_config": {"user": getpass.getuser(), "group": grp.getgrgid(os.getgid()).gr_name}
            if os.geteuid() == 0
            else {"user": "", "group": ""},
            "api": {
                "client": {"credentials_path": str(home / "credentials.yaml")},
                "server": {
                    "listen_uri": f"127.0.0.1:{port}",
                    "profiles_path": str(home / "profiles.yaml"),
                    "log_level": "error",
                },
            },
            "prometheus": {"enabled": False},
        },
        "credentials.yaml": {"url": f"http://127.0.0.1:{port}"},
        "simulation.yaml": {"simulation": False},
        "acquis.yaml": {"filenames": [str(home / "auth.log")], "labels": {"type": "syslog"}},
        "profiles.yaml": {"name": "tell", "filters": ["true"], "notifications": ["sentinel"] if webhook else []},
        "notifications/http.yaml": {
            "type": "http",
            "name": "sentinel",
            "format": "{{.|toJson}}",
            "url": webhook,
            "method": "POST",
            "headers": {"Authorization": f"Bearer {key}"},
        },
    }
    for name, content in files.items():
        (home / name).write_text(json.dumps(content))  # JSON is YAML.


SLAPD_CONFIG = """
include {root}/etc/ldap/schema/core.schema
include {root}/etc/ldap/schema/cosine.schema
include {root}/etc/ldap/schema/inetorgperson.schema
modulepath {root}/usr/lib/ldap
moduleload back_mdb
moduleload ppolicy
database mdb
suffix "{base}"
rootdn "cn=root,{base}"
rootpw root-password
directory {home}
overlay ppolicy
ppolicy_default "cn=policy,{base}"
access to attrs=userPassword by anonymous auth by * none
access to attrs=pwdAccountLockedTime by dn.exact="uid=writer,{base}" write by users read
access to * by users read
"""


@contextmanager
def openldap():
    binary, port = program("usr/sbin/slapd"), free_port()
    url = f"ldap://127.0.0.1:{port}"
    with folder() as home:
        (home / "slapd.conf").write_text(SLAPD_CONFIG.format(root=ROOT, base=BASE_DN, home=home))
        with serving([binary, "-d", "0", "-f", home / "slapd.conf", "-h", url], port):
            root = ldap3.Connection(url, f"cn=root,{BASE_DN}", "root-password", auto_bind=True, raise_exceptions=True)
            root.add(BASE_DN, ["dcObject", "organization"], {"o": "Example"})
            root.add(
                f"cn=policy,{BASE_DN}", ["device", "pwdPolicy"], {"pwdAttribute": "2.5.4.35", "pwdLockout": "TRUE"}
            )
            for name in ("reader", "writer", "clerk"):
                root.add(
                    f"uid={name},{BASE_DN}",
                    ["inetOrgPerson"],
                    {"cn": name, "sn": name, "userPassword": f"{name}-password"},
                )

            def can_log_in(name):
                link = ldap3.Connection(url, f"uid={name},{BASE_DN}", f"{name}-password")
                bound = link.bind()
                link.unbind()
                return bound

            yield SimpleNamespace(url=url, root=root, can_log_in=can_log_in)
            root.unbind()
