"""A viser server that answers only its own page.

A browser lets any site open a WebSocket to 127.0.0.1, and viser checks no origin.
"""

import io
import ipaddress
import socket
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import viser
from websockets.asyncio import server as websockets_server
from websockets.http11 import Request, Response

from headpose_ros.errors import InputError

POLICY = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; "
    "connect-src 'self' blob: data: ws://{host}; frame-ancestors 'none'"
)
"""The page loads nothing from elsewhere, and no other page may frame it."""


class PrivateServer(viser.ViserServer):
    """Serves on `host`, at `port` or the next free one."""

    def __init__(self, host: str, port: int) -> None:
        try:
            socket.create_server((host, 0), family=socket.getaddrinfo(host, 0)[0][0]).close()
        except OSError as error:
            raise InputError(
                f'the view cannot listen on "{host}": {error.strerror}; '
                "give an address of this machine, such as 127.0.0.1"
            ) from error
        real_serve, guarded = websockets_server.serve, []

        def serve(*arguments: Any, process_request: Callable[..., Any], **options: Any) -> Any:
            guarded.append(True)
            return real_serve(*arguments, process_request=_guard(process_request, host), **options)

        # viser has no hook for requests, and prints a banner.
        vars(websockets_server)["serve"] = serve
        try:
            with redirect_stdout(io.StringIO()):
                super().__init__(host, port, label="headpose", verbose=False)
        finally:
            vars(websockets_server)["serve"] = real_serve
        if not guarded:
            self.stop()
            raise InputError("this version of viser cannot be kept private; install viser 1.1")

    @property
    def address(self) -> str:
        host = self.get_host()
        return f"http://{f'[{host}]' if ':' in host else host}:{self.get_port()}"

    def request_share_url(self, verbose: bool = True) -> None:
        """Opens no tunnel to the internet."""


def _guard(serve_file: Callable[..., Response | None], host: str) -> Callable[..., Response | None]:
    def process_request(connection: Any, request: Request) -> Response | None:
        if not is_own_request(request, host):
            refusal: Response = connection.respond(HTTPStatus.FORBIDDEN, "Only for its own page.\n")
            return refusal
        if response := serve_file(connection, request):
            response.headers["Content-Security-Policy"] = POLICY.format(
                host=request.headers["Host"]
            )
        return response

    return process_request


def is_own_request(request: Request, host: str) -> bool:
    """Refuses another origin, a name that anyone could point here, and a query.

    By a query, another site could have the page take its orders from elsewhere.
    """
    hosts, origins = (request.headers.get_all(name) for name in ("Host", "Origin"))
    if len(hosts) != 1 or "?" in request.path or any(o != f"http://{hosts[0]}" for o in origins):
        return False
    with suppress(ValueError):
        name = urlsplit(f"//{hosts[0]}").hostname or ""
        own_names = ("localhost", host.lower(), socket.gethostname().lower())
        return name in own_names or bool(ipaddress.ip_address(name))
    return False
