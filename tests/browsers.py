"""Reading a page's numbers in Chromium, Firefox or WebKit, by running scripts in it."""

import itertools
import json
import re
import subprocess
import time
import urllib.request
from contextlib import contextmanager

FIND = "const root = document.querySelector('.gradwalk-stepper > div').shadowRoot;"
STARTED = "Boolean(document.querySelector('.gradwalk-stepper > div')?.shadowRoot)"
FINISH = """field.dispatchEvent(new Event("input", { bubbles: true }));
    field.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));"""

NO_PROXY = urllib.request.ProxyHandler({})


class Reader:
    def __init__(self, browser, folder):
        self.browser, self.paths = browser, (folder / f"{i}.html" for i in itertools.count())

    def open(self, stepper):
        stepper.save(path := next(self.paths))
        self.browser.goto(path.as_uri())
        deadline = time.monotonic() + 30  # a lab unpacks its models first
        while not self.browser.evaluate(STARTED):
            assert time.monotonic() < deadline, "the page did not start"
        return self

    def run(self, body):
        script = f"JSON.stringify((() => {{ {FIND} {body} }})() ?? null)"
        return json.loads(self.browser.evaluate(script))

    def press(self, id, times=1):
        self.run(f"for (let i = 0; i < {times}; i++) root.getElementById('{id}').click()")

    def text(self, id):
        return self.run(f"return root.getElementById('{id}').textContent")

    def type(self, name, number):
        """Type in the field that has this accessible name."""
        self.run(f"""
            const field = [...root.querySelectorAll("input")].findLast((input) =>
                (input.ariaLabel ?? input.labels[0].textContent.trim()) === {json.dumps(name)});
            field.value = "{number!r}";
            {FINISH}""")

    def set(self, name, value):
        """Change a setting, by its name in the address."""
        self.run(f"""
            const field = root.querySelector('[name="{name}"]');
            field.value = {json.dumps(value)};
            {FINISH}""")

    def pick(self, id, label):
        """Choose from a menu."""
        self.run(f"""
            const menu = root.getElementById("{id}");
            menu.value = [...menu.options].find(({{ text }}) => text === {json.dumps(label)}).value;
            menu.dispatchEvent(new Event("input"));""")

    def python(self):
        self.press("copy")
        return self.run("return root.getElementById('code').value")

    def explain(self, name):
        self.run(f"""
            const label = {json.dumps(f"Explain {name}")}, name = {json.dumps(name)};
            [...root.querySelectorAll(".link")]
                .find((link) => [label, name].includes(
                    (link.ariaLabel ?? link.textContent).split(" = ")[0])).click()""")

    def numbers(self, selector):
        """The unrounded numbers behind those that are shown."""
        found = self.run(f"return [...root.querySelectorAll('{selector}')].map((e) => e.value)")
        return [float(number) for number in found]

    def picture(self):
        """Each name in the picture with its value and its gradient, after the backward pass."""
        self.press("update")
        parts = self.run("""return [...root.querySelectorAll(".part")].map((part) => [
            part.querySelector(".link").ariaLabel.replace(/^Explain | = .*/g, ""),
            part.querySelector(".value").value, part.querySelector(".grad").value])""")
        return {name: (float(value or "nan"), float(grad)) for name, value, grad in parts}

    def parameters(self):
        """The same for each parameter in the table of the update."""
        self.press("update")
        rows = self.run("""return [...root.querySelectorAll("#detail tr:has(td)")].map((row) =>
            [row.cells[0].textContent, ...[...row.querySelectorAll("data")].map((e) => e.value)]
        )""")
        return {name: (float(value), float(grad)) for name, value, grad, _ in rows}


class Firefox:
    """Driven by WebDriver BiDi, which it speaks itself, so that no driver has to be installed."""

    def __init__(self, socket):
        self.socket, self.ids = socket, itertools.count()
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        id = next(self.ids)
        self.socket.send(json.dumps({"id": id, "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv())).get("id") != id:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]

    def goto(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def evaluate(self, script):
        target = {"context": self.context}
        done = self.send("script.evaluate", expression=script, target=target, awaitPromise=False)
        assert done["type"] == "success", done["exceptionDetails"]["text"]
        return done["result"].get("value")


class WebKit:
    """Safari's engine, driven by classic WebDriver at a local address."""

    def __init__(self, address):
        self.address, self.opener = address, urllib.request.build_opener(NO_PROXY)
        deadline = time.monotonic() + 30
        while True:
            try:
                session = self.send("/session", capabilities={})
                break
            except urllib.error.URLError:  # the driver says nothing when it is ready
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)
        self.address += f"/session/{session['sessionId']}"
        self.send("/window/rect", width=1280, height=800)

    def send(self, path, method="POST", **body):
        request = urllib.request.Request(
            self.address + path, json.dumps(body).encode(), method=method
        )
        with self.opener.open(request, timeout=60) as reply:
            return json.load(reply)["value"]

    def goto(self, url):
        self.send("/url", url=url)

    def evaluate(self, script):
        return self.send("/execute/sync", script=f"return {script}", args=[])

    def close(self):
        self.send("", "DELETE")


@contextmanager
def running(command, log, announcement, **options):
    """Start a server, and give what it announces in its log once it is ready."""
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, **options) as process,
    ):
        try:
            deadline = time.monotonic() + 60
            while not (found := re.search(announcement, log.read_text("utf-8"))):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield found[1]
        finally:
            process.terminate()
