"""Refuses other pages and other accounts before Streamlit sees their requests.

Streamlit trusts every page on localhost, whatever its port, and asks a service on the internet for
the computer's address before it refuses any other.
"""

from ipaddress import ip_address

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from pages.access.accounts import is_own_connection

OTHER_PAGE = "ASD Workbench answers only its own pages. Open its address in a tab of its own."
OTHER_ACCOUNT = (
    "ASD Workbench answers only the account that started it, with no proxy in between. "
    "Start your own with `asd app`, and not as an administrator."
)


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unframed(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("Content-Security-Policy", "frame-ancestors 'self'")
            await send(message)

        answer = self._app
        if scope["type"] != "lifespan" and (reason := await _refusal(scope)):
            answer = PlainTextResponse(reason, 403) if scope["type"] == "http" else WebSocketClose()
        await answer(scope, receive, send_unframed)


async def _refusal(scope: Scope) -> str | None:
    headers = Headers(scope=scope)
    if _is_from_another_page(headers):
        return OTHER_PAGE
    # These are Streamlit's own scripts and fonts, a hundred to a page.
    if scope["type"] == "http" and scope["path"].startswith("/static/"):
        return None
    # Only an owner who chose another `server.address` is reached from the network.
    if not ip_address(scope["server"][0]).is_loopback:
        return None
    # Given this header, the server reports the address in it as the client's.
    if "x-forwarded-for" in headers:
        return OTHER_ACCOUNT
    is_own = await run_in_threadpool(is_own_connection, scope["client"], scope["server"])
    return None if is_own else OTHER_ACCOUNT


def _is_from_another_page(headers: Headers) -> bool:
    """Browsers set these headers, and no page can change them. A link to the app is let through."""
    origin = headers.get("origin")
    if origin is not None and origin.partition("://")[2] != headers.get("host"):
        return True
    is_foreign = headers.get("sec-fetch-site") in ("same-site", "cross-site")
    return is_foreign and headers.get("sec-fetch-dest") != "document"
