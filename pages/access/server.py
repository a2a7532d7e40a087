"""What stands around Streamlit's own server."""

import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from asd_core.errors import AsdError
from pages.access.guard import Guard


def middleware() -> list[Middleware]:
    # A site can point its own name at 127.0.0.1. Streamlit checks the name only for WebSockets.
    hosts = st.get_option("server.allowedHosts") or ["*"]
    return [Middleware(TrustedHostMiddleware, allowed_hosts=hosts), Middleware(Guard)]


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    _open_browser()
    threading.Thread(target=_send_alerts, daemon=True).start()
    yield


def _send_alerts() -> None:
    from asd_core.alerts.courier import Courier
    from asd_core.workspace.workspace import Workspace

    # The pages say so if the workspace cannot be opened.
    with suppress(AsdError):
        Courier(Workspace()).run(threading.Event())


def _open_browser() -> None:
    """Streamlit does this itself only for an app without middleware."""
    if not st.get_option("server.headless"):
        url = f"http://127.0.0.1:{st.get_option('server.port')}"
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
