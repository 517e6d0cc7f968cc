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
        self.call("SetTimeouts", implicit=PATIENCE_SECONDS * 500)
        element, = self.call("FindElement", using="xpath", value=xpath).values()
        return element

    def click(self, xpath):
        self.call("ElementClick", id=self.find(xpath))


def started(cleanup, *command, **options):
    process = cleanup.enter_context(subprocess.Popen(list(map(str, command)), **options))
    cleanup.callback(process.terminate)


def start_proxy(cleanup, folder, daemon):
    """nginx takes over a socket that is open already, if its variable names it."""
    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    listener.setblocking(False)
    port = listener.getsockname()[1]
    temporary = " ".join(f"{name}_temp_path .;" for name in (
        "client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid pid; events {{}}
        http {{ access_log off; {temporary} server {{ listen 127.0.0.1:{port};
          location /tools/irstat/ {{ proxy_pass {daemon.url}/; proxy_http_version 1.1;
                                     proxy_set_header Host $http_host; }} }} }}""")
    started(cleanup, "/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr",
            env={"NGINX": f"{listener.fileno()};"}, pass_fds=[listener.fileno()])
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
        url = start_proxy(cleanup, tmp_path, daemon)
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
