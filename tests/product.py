"""Runs the real `sentinel` command in a folder of its own and talks to it from outside."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

PASSWORD = "a-test-administrator"


def wait_for(probe, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.1)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Product:
    def __init__(self, home=None, **settings):
        self.home, self.keeps_home = home or Path(tempfile.mkdtemp(prefix="sentinel-e2e-")), bool(home)
        self.port, self.launcher = free_port(), None
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = os.environ | {"SENTINEL_HOME": str(self.home), "DJANGO_SUPERUSER_PASSWORD": PASSWORD} | settings
        self.env.pop("DJANGO_SETTINGS_MODULE", None)
        self.http = httpx.Client(base_url=f"{self.url}/api/v1/", trust_env=False, timeout=30)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.launcher and self.launcher.poll() is None:
            self.stop()
        print(self.output, file=sys.stderr)
        self.http.close()
        if not self.keeps_home:
            shutil.rmtree(self.home)

    @property
    def output(self):
        return (self.home / "output").read_text() if self.launcher else ""

    def run(self, *words, seconds=300):
        command = [sys.executable, "-m", "sentinel_site", *words]
        return subprocess.run(command, env=self.env, cwd=self.home, capture_output=True, text=True, timeout=seconds)

    def start(self, verb="up"):
        command = [sys.executable, "-m", "sentinel_site", verb, "--port", str(self.port)]
        with (self.home / "output").open("w") as output:
            self.launcher = subprocess.Popen(command, env=self.env, cwd=self.home, stdout=output, stderr=output)
        wait_for(lambda: "Ctrl-C stops it" in self.output or self.launcher.poll() is not None, 300)
        assert self.launcher.poll() is None, self.output
        return self

    def stop(self):
        self.launcher.terminate()
        return self.launcher.wait(60)

    def add_administrator(self):
        made = self.run("createsuperuser", "--noinput", "--username", "boss", "--email", "boss@example.org")
        assert made.returncode == 0, made.stderr
        return self

    def demo_password(self, role):
        return re.search(rf"^  {role} +(\S+)$", self.output, re.MULTILINE)[1]

    def log_in(self, name="boss", password=PASSWORD):
        token = self.post("auth/token/", {"username": name, "password": password})["access"]
        self.http.headers["Authorization"] = f"Bearer {token}"
        return self

    def start_session(self):
        token = self.http.get(f"{self.url}/login/").cookies["csrftoken"]
        form = {"username": "boss", "password": PASSWORD, "csrfmiddlewaretoken": token}
        self.http.post(f"{self.url}/login/", data=form, headers={"Origin": self.url})
        return self

    def log_in_browser(self, page, name="boss", password=PASSWORD):
        page.goto(self.url)
        page.get_by_label("Username").fill(name)
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Log in").click()

    def get(self, path):
        return self.http.get(path).raise_for_status().json()

    def post(self, path, body=None, key=None):
        answer = self.http.post(path, json=body, headers={"Authorization": f"Bearer {key}"} if key else {})
        assert answer.is_success, answer.text
        return answer.json()

    def failing_parts(self):
        with suppress(httpx.TransportError):
            return self.http.get(f"{self.url}/health/").json()["failing"]
        return ["web"]

    def processes(self, containing=""):
        lines = {each: " ".join(each.info["cmdline"] or []) for each in psutil.process_iter(["cmdline"])}
        return [each for each, line in lines.items() if str(self.home) in line and containing in line]
