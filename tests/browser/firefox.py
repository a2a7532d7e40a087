"""The installed Firefox, driven over WebDriver BiDi. Playwright needs a build of its own."""

import json
import re
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

_PATIENCE_S = 90
_KEYS = {"Space": " ", "Escape": "\ue00c"}


@contextmanager
def firefox_tab(program, profile, environment):
    # Left alone, Firefox asks its makers' servers for settings.
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')
    options = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    process = subprocess.Popen(
        [program, *options],
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    try:
        address = next(
            found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line))
        )
        with connect(f"{address}/session", max_size=None, proxy=None) as socket:
            yield FirefoxTab(socket)
    finally:
        process.kill()
        process.wait()
        process.stderr.close()


class FirefoxTab:
    """The few of a Playwright page's methods that the tests of both browsers use."""

    def __init__(self, socket):
        self._socket, self._numbers = socket, count()
        self.mouse = self.keyboard = self
        self._ask("session.new", capabilities={})
        self._context = self._ask("browsingContext.create", type="tab")["context"]
        self._in_tab("browsingContext.setViewport", viewport={"width": 1400, "height": 1000})

    def goto(self, url):
        self._in_tab("browsingContext.navigate", url=url, wait="complete")

    def add_init_script(self, script):
        self._ask("script.addPreloadScript", functionDeclaration=f"() => {{ {script} }}")

    def evaluate(self, expression):
        reply = self._ask(
            "script.evaluate",
            expression=f"Promise.resolve({expression}).then((v) => JSON.stringify(v ?? null))",
            target={"context": self._context},
            awaitPromise=True,
        )
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])

    def move(self, x, y):
        self._act("pointer", {"type": "pointerMove", "x": round(x), "y": round(y)})

    def down(self):
        self._act("pointer", {"type": "pointerDown", "button": 0})

    def up(self):
        self._act("pointer", {"type": "pointerUp", "button": 0})

    def click(self, x, y):
        self.move(x, y)
        self.down()
        self.up()

    def press(self, key):
        value = _KEYS.get(key, key)
        self._act("key", {"type": "keyDown", "value": value}, {"type": "keyUp", "value": value})

    def _act(self, device, *actions):
        self._in_tab(
            "input.performActions", actions=[{"type": device, "id": device, "actions": actions}]
        )

    def _in_tab(self, method, **parameters):
        return self._ask(method, context=self._context, **parameters)

    def _ask(self, method, **parameters):
        command = {"id": next(self._numbers), "method": method, "params": parameters}
        self._socket.send(json.dumps(command))
        reply = json.loads(self._socket.recv(_PATIENCE_S))
        assert reply["type"] == "success", reply
        return reply["result"]
