"""Serves a NiceGUI page that answers only itself.

A browser lets any site open a WebSocket to 127.0.0.1, and NiceGUI checks no origin.
"""

import errno
import ipaddress
import secrets
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI
from nicegui import ui
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from headpose_ros.errors import InputError
from headpose_ros.viewer.address import VIEW_HOST

POLICY = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' data:; "
    "connect-src 'self' ws://{host}; frame-ancestors 'none'"
)
"""The page loads nothing from elsewhere, and no other page may frame it."""
REFUSAL = "Open the whole address that headpose has printed.\n"
LAST_PORT = 65535


class PageServer:
    """Serves on `host`, at `port` or the next free one. A process can have one."""

    def __init__(self, host: str, port: int, build: Callable[[], Any]) -> None:
        """`build` makes the page anew for each visitor, in the server's own thread."""
        listener = _listener(host, port)
        self._host, self._port = host, listener.getsockname()[1]
        self._token = "" if host == VIEW_HOST else secrets.token_urlsafe(24)
        self._app = FastAPI(openapi_url=None)
        ui.page("/")(lambda: build())
        ui.run_with(
            self._app,
            title="headpose",
            favicon="👀",
            dark=True,
            tailwind=False,
            message_history_length=0,
            gzip_middleware_factory=None,
            show_welcome_message=False,
        )
        config = uvicorn.Config(
            self._guarded,
            interface="asgi3",
            log_config=None,
            log_level="warning",
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=1,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()

    @property
    def address(self) -> str:
        host = f"[{self._host}]" if ":" in self._host else self._host
        return f"http://{host}:{self._port}" + (f"/?token={self._token}" if self._token else "")

    def wait(self) -> None:
        while self._thread.is_alive():  # after a join that Ctrl-C has cut short, none waits
            time.sleep(0.5)

    def stop(self) -> None:
        self._server.should_exit = True
        self._thread.join()

    async def _guarded(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request, cookie = HTTPConnection(scope), f"headpose_{self._port}"
        token = request.query_params.get("token") or request.cookies.get(cookie, "")
        is_let_in = not self._token or secrets.compare_digest(token.encode(), self._token.encode())
        if not is_let_in or not _is_own(request, self._host):
            refuse = (
                PlainTextResponse(REFUSAL, 403) if scope["type"] == "http" else WebSocketClose()
            )
            return await refuse(scope, receive, send)

        async def with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = POLICY.format(host=request.headers["host"])
                if self._token:
                    headers["Set-Cookie"] = (
                        f"{cookie}={self._token}; HttpOnly; SameSite=Lax; Path=/"
                    )
            await send(message)

        return await self._app(scope, receive, with_policy)


def _listener(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.getaddrinfo(host, 0)[0][0])
    except OSError as error:
        if error.errno == errno.EADDRINUSE and port < LAST_PORT:
            return _listener(host, port + 1)
        raise InputError(
            f'the view cannot listen on "{host}": {error.strerror}; '
            "give an address of this machine, such as 127.0.0.1"
        ) from error


def _is_own(request: HTTPConnection, host: str) -> bool:
    """Refuses another origin, and a name that anyone could point here."""
    hosts, origins = (request.headers.getlist(name) for name in ("host", "origin"))
    if len(hosts) != 1 or any(origin != f"http://{hosts[0]}" for origin in origins):
        return False
    with suppress(ValueError):
        name = urlsplit(f"//{hosts[0]}").hostname or ""
        own_names = ("localhost", host.lower(), socket.gethostname().lower())
        return name in own_names or bool(ipaddress.ip_address(name))
    return False
