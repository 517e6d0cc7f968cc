"""A short pass through the page in Firefox, behind nginx with a path prefix."""

import json
import os
import socket
import subprocess
from contextlib import ExitStack, suppress

import pytest

from harness.tools import CASES, PATIENCE_SECONDS, wait_until

pytestmark = pytest.mark.skipif(bool(os.environ.get("IRSTATD_SANITIZE")),
                                reason="the browsers run in the plain build")


class Firefox:
    """Drives the browser through Marionette, whose messages are LENGTH:JSON."""

    def __init__(self, connection: socket.socket) -> None:
        self.stream = connection.makefile("rwb")
        self.receive()
        self.call("NewSession")

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result.get("value")

    def find(self, xpath):
        self.call("SetTimeouts", implicit=int(os.environ.get("IRSTATD_PAGE_PATIENCE", 60)) * 1000)
        element, = self.call("FindElement", using="xpath", value=xpath).values()
        return element

    def click(self, xpath):
        self.call("ElementClick", id=self.find(xpath))


def started(cleanup, *command, **options):
    process = cleanup.enter_context(subprocess.Popen(list(map(str, command)), **options))
    cleanup.callback(process.terminate)


def start_proxy(cleanup, folder, daemon):
    """A socket that is bound, and does not listen, keeps the port free for nginx."""
    holder = cleanup.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    holder.bind(("127.0.0.1", 0))
    port = holder.getsockname()[1]
    temporary = " ".join(f"{name}_temp_path .;" for name in (
        "client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid pid; events {{}}
        http {{ access_log off; {temporary} server {{ listen 127.0.0.1:{port} reuseport;
          location /tools/irstat/ {{ proxy_pass {daemon.url}/; proxy_http_version 1.1;
                                     proxy_set_header Host $http_host; }} }} }}""")
    started(cleanup, "/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr")
    wait_until((folder / "pid").exists, "nginx listens")
    return f"http://127.0.0.1:{port}/tools/irstat/"


def start_firefox(cleanup, folder):
    (folder / "user.js").write_text('user_pref("marionette.port", 0);\n'
                                    'user_pref("network.dns.disabled", true);\n'
                                    'user_pref("network.proxy.type", 0);\n')
    started(cleanup, "firefox-esr", "--headless", "--marionette", "--no-remote", "--profile",
            folder, env={"HOME": str(folder), "PATH": os.environ["PATH"]})

    def port():
        with suppress(FileNotFoundError):
            return (folder / "MarionetteActivePort").read_text()

    address = ("127.0.0.1", int(wait_until(port, "Firefox listens")))
    return Firefox(cleanup.enter_context(socket.create_connection(address, PATIENCE_SECONDS)))


def test_a_job_in_firefox_behind_a_prefix(daemon, tmp_path):
    with ExitStack() as cleanup:
        (tmp_path / "nginx").mkdir()  # It gives this folder to another user.
        url = start_proxy(cleanup, tmp_path / "nginx", daemon)
        browser = start_firefox(cleanup, tmp_path)
        browser.call("Navigate", url=url)
        browser.call("ElementSendKeys", id=browser.find("//input[@multiple]"),
                     text="\n".join(map(str, sorted((CASES / "forced-loop").iterdir()))))
        browser.click("//button[.='Start the job']")
        browser.click("//section[@aria-label='Loops that did not vectorize']//a[@class='mono']")
        browser.find("//*[contains(@class, 'chosen')]//*[.='Loop not vectorized']")
        browser.click("//nav/a[starts-with(., 'loops')]")
        browser.find("//canvas[contains(@aria-label, 'Loops by verdict')]")
        browser.click("//nav/a[.='SQL']")
        browser.click("//button[.='Run']")
        browser.find("//*[@role='status'][.='1 row']")
        assert browser.call("GetCurrentURL").startswith(url)
