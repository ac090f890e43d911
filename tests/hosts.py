"""A bare web host on this machine, and browsers that can reach nothing else."""

import json
import shutil
import threading
from contextlib import closing, contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import Error, sync_playwright
from websocket import create_connection

from tests.browsers import Firefox, running
from tests.conftest import NO_GPU, lacking

# Browsers treat 127.0.0.1 as they treat HTTPS. Under this made-up name it is plain HTTP.
SCHOOL = "school.test"
TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}


class BareHost(SimpleHTTPRequestHandler):
    """It has no type for .mjs or .wasm, and lets browsers keep every file for a day."""

    def guess_type(self, path):
        return TYPES.get(Path(path).suffix, "application/octet-stream")

    def end_headers(self):
        self.send_header("Cache-Control", "max-age=86400")
        super().end_headers()

    def handle(self):
        with suppress(ConnectionError):  # a tab may be closed while it is loading
            super().handle()

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(folder):
    """Give the port on which this folder is served."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(BareHost, directory=folder)) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@contextmanager
def confined_chromium():
    """Names are blocked in the browser itself, since Playwright's routes turn its cache off."""
    rules = f"MAP {SCHOOL} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    options = [*NO_GPU, "--no-proxy-server", f"--host-resolver-rules={rules}"]
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    program = next(filter(None, found), None)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=program, args=options)
        except Error as error:
            lacking(f"Chromium: put it on PATH, or run `playwright install chromium` ({error})")
        yield browser


@contextmanager
def confined_firefox(profile, port):
    """Its proxy for every other host is our own server at `port`, which passes nothing on."""
    if not (program := shutil.which("firefox") or shutil.which("firefox-esr")):
        lacking("Firefox on PATH")
    preferences = {
        "network.dns.localDomains": SCHOOL,
        "network.proxy.type": 1,
        "network.proxy.http": "127.0.0.1",
        "network.proxy.http_port": port,
        "network.proxy.ssl": "127.0.0.1",
        "network.proxy.ssl_port": port,
        "network.proxy.no_proxies_on": SCHOOL,
        "network.proxy.failover_direct": False,
        "network.proxy.allow_bypass": False,
    }
    lines = [f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items()]
    (profile / "user.js").write_text("".join(lines), "utf-8")
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with (
        running(command, profile / "log", r"listening on (ws://\S+)\s") as address,
        closing(create_connection(f"{address}/session", 60, suppress_origin=True)) as channel,
    ):
        yield Firefox(channel)
