"""Gets one alert to one address.

An address may hold a password anywhere in it, and libraries quote addresses in their errors and
logs. So none of their words is passed on.
"""

import json
import logging
import re
import ssl
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, unquote, urlsplit

from asd_core import extras
from asd_core.alerts.message import SERIOUS, Alert
from asd_core.errors import AsdError

if TYPE_CHECKING:
    from apprise import NotifyBase

PATIENCE_S = 10
_STATUS = re.compile(r"error=(\d{3})\b")
_DEFAULT_TOPIC = "asd/alerts"
_NOT_UNDERSTOOD = (
    "That address is not understood. It looks like mailtos://user:password@example.com, "
    "https://example.com/hook or mqtt://broker/topic. In a password, write @ as %40, / as %2F, "
    "? as %3F and # as %23."
)
_UNREACHED = "The server could not be reached. Check its name and port, and that it is running."
_UNTRUSTED = "No secure connection could be made. Check the server's certificate."


class DeliveryError(AsdError):
    """The alert did not get through. It may later."""


@dataclass(frozen=True)
class Sender:
    kind: str
    """Such as "E-Mail" or "Slack": all that may be shown of an address."""
    _send: Callable[[Alert], None]

    def send(self, alert: Alert) -> None:
        try:
            self._send(alert)
        except DeliveryError:
            raise
        except Exception as error:
            raise DeliveryError(_cause(error)) from None


def sender_for(address: str) -> Sender:
    """Contacts nobody."""
    extras.require("alerts")
    try:
        scheme = address.partition("://")[0].lower()
        if scheme in ("mqtt", "mqtts"):
            return Sender("MQTT", partial(_publish, _broker(address)))
        if service := _apprise_service(address):
            return Sender(str(service.service_name), partial(_notify, service))
        if scheme in ("http", "https") and _server(address):
            return Sender("Webhook", partial(_post, address))
    except ValueError:
        pass
    raise AsdError(_NOT_UNDERSTOOD)


def _cause(error: Exception) -> str:
    import requests

    if isinstance(error, ssl.SSLError | requests.exceptions.SSLError):
        return _UNTRUSTED
    return _UNREACHED if isinstance(error, OSError) else f"It failed ({type(error).__name__})."


def _server(address: str) -> SplitResult:
    parts = urlsplit(address)
    if not parts.hostname or parts.port == 0 or re.search(r"\s", address):
        raise ValueError
    return parts


def _refused(status: object) -> DeliveryError:
    return DeliveryError(f"The server answered with HTTP status {status}. Check the address.")


def _post(address: str, alert: Alert) -> None:
    import requests

    # A redirect would turn the POST into a GET, which seems to succeed and carries nothing.
    options: dict[str, Any] = {"timeout": PATIENCE_S, "allow_redirects": False, "stream": True}
    with requests.post(address, json=alert.as_dict(), **options) as reply:
        if reply.status_code // 100 != 2:
            raise _refused(reply.status_code)


def _keep_status_only(record: logging.LogRecord) -> bool:
    status = _STATUS.search(record.getMessage())
    record.msg, record.args, record.exc_info = status[0] if status else "", (), None
    return bool(status)


def _apprise_service(address: str) -> "NotifyBase | None":
    import apprise

    logging.getLogger("apprise").addFilter(_keep_status_only)
    # Its icons would have each reader's program fetch them from the internet.
    no_icons: dict[str, Any] = {"image_url_mask": "", "image_url_logo": ""}
    asset = apprise.AppriseAsset(app_id="ASD Workbench", app_desc="ASD Workbench", **no_icons)
    return apprise.Apprise.instantiate(address, asset)


def _notify(service: "NotifyBase", alert: Alert) -> None:
    from apprise import Apprise, NotifyFormat, NotifyType

    kind = NotifyType.FAILURE if alert.state in SERIOUS else NotifyType.WARNING
    if alert.state in (None, "ok") and not alert.overdue:
        kind = NotifyType.INFO
    result = Apprise(service).notify(alert.body, alert.title, kind, NotifyFormat.TEXT)
    if not result:
        status = _STATUS.search(" ".join(map(str, result.logs())))
        unknown = "The server could not be reached, or refused. Check the address and password."
        raise _refused(status[1]) if status else DeliveryError(unknown)


def _broker(address: str) -> SplitResult:
    parts = _server(address)
    if "#" in address or parts.query or re.search(r"[+#]", unquote(parts.path)):
        raise AsdError(
            "An MQTT address is mqtt://user:password@broker:port/topic, with no options, and no "
            "+ or # in its topic. In a password, write # as %23 and ? as %3F."
        )
    return parts


def _publish(broker: SplitResult, alert: Alert) -> None:
    """Not through Apprise, which would send the words alone and not wait for the broker's word."""
    from paho.mqtt.client import Client
    from paho.mqtt.enums import CallbackAPIVersion

    client, answers = Client(CallbackAPIVersion.VERSION2), []
    client.on_connect = lambda _client, _data, _flags, answer, _more: answers.append(answer)
    if broker.username:
        client.username_pw_set(unquote(broker.username), unquote(broker.password or ""))
    if is_secure := broker.scheme == "mqtts":
        client.tls_set_context(ssl.create_default_context())
    deadline = time.monotonic() + PATIENCE_S

    def wait_for(is_done: Callable[[], object]) -> None:
        while not is_done():
            if (client.loop(0.2) or time.monotonic() > deadline) and not is_done():
                raise DeliveryError("The broker did not answer. Check its port.")

    client.connect(str(broker.hostname), broker.port or (8883 if is_secure else 1883))
    try:
        wait_for(lambda: answers)
        if answers[0].is_failure:
            raise DeliveryError(f"The broker refused: {answers[0]}. Check the user and password.")
        topic = unquote(broker.path.removeprefix("/")) or _DEFAULT_TOPIC
        wait_for(client.publish(topic, json.dumps(alert.as_dict()), qos=1).is_published)
    finally:
        client.disconnect()
