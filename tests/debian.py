"""Debian's PostgreSQL, Redis and nginx, each on loopback in a folder of its own."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from secops.tests.targets import LIBRARIES, ROOT, folder, program, serving
from tests.product import free_port, wait_for

DOCS = Path(__file__).parents[1] / "docs"
NOT_ROOT = {"user": "nobody", "group": "nogroup"} if os.geteuid() == 0 else {}  # PostgreSQL refuses root.


@contextmanager
def postgres():
    """Its URL, and the environment in which its client programs run."""
    program("usr/lib/postgresql/15/bin/postgres")
    with folder() as home:
        for part in ("usr/lib/postgresql", "usr/share/postgresql"):  # To where `nobody` can reach them.
            shutil.copytree(ROOT / part, home / part, symlinks=True)
        programs, data, port = home / "usr/lib/postgresql/15/bin", home / "data", free_port()
        data.mkdir()
        if NOT_ROOT:
            shutil.chown(data, **NOT_ROOT)
        (home / "password").write_text("p@ss word")
        initdb = [
            programs / "initdb",
            "-U",
            "sentinel",
            "-E",
            "UTF8",
            "-A",
            "scram-sha-256",
            f"--pwfile={home}/password",
            data,
        ]
        subprocess.run(initdb, env=LIBRARIES, cwd="/", check=True, capture_output=True, **NOT_ROOT)
        url = f"postgresql://sentinel:p%40ss%20word@127.0.0.1:{port}/postgres"
        command = [programs / "postgres", "-D", data, "-p", str(port), "-k", "", "--jit=off"]
        with serving(command, port, cwd="/", **NOT_ROOT):
            wait_for(lambda: subprocess.run([programs / "pg_isready", "-q", "-d", url], env=LIBRARIES).returncode == 0)
            yield url, {"PATH": f"{programs}:{os.environ['PATH']}", **LIBRARIES}


@contextmanager
def redis():
    port = free_port()
    with serving([program("usr/bin/redis-server"), "--port", str(port), "--bind", "127.0.0.1", "--save", ""], port):
        yield f"redis://127.0.0.1:{port}/0"


@contextmanager
def nginx(upstream_ports, authority):
    """The manual's own configuration, with only its addresses and certificate changed."""
    recipe, port = re.search(r"```nginx\n(.*?)```", (DOCS / "deployment.md").read_text(), re.DOTALL)[1], free_port()
    with folder() as home:
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(home / "both.pem")
        recipe = re.sub(r"/etc/ssl/\S+\.pem", f"{home}/both.pem", recipe).replace(
            "listen 443", f"listen 127.0.0.1:{port}"
        )
        recipe = recipe.replace(
            "server 127.0.0.1:8000;", "".join(f"server 127.0.0.1:{each};" for each in upstream_ports)
        )
        scratch = "".join(
            f"{each}_temp_path {home}/{each};" for each in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (home / "nginx.conf").write_text(
            f"daemon off; pid {home}/pid; events {{}} http {{ access_log off; {scratch}\n{recipe} }}"
        )
        with serving([program("usr/sbin/nginx"), "-c", home / "nginx.conf", "-e", "stderr"], port):
            yield f"https://127.0.0.1:{port}"
