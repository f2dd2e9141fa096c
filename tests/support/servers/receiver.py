"""An application's end of a webhook, on loopback."""

import contextlib
import json
import ssl
import subprocess
import threading
from collections.abc import Callable
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self


@dataclass
class Call:
    path: str
    headers: Message
    body: bytes
    status: int = 0
    retry_after: str | None = None  # `answer` may set it, for the response's header

    @property
    def event(self) -> Any:
        return json.loads(self.body)


class Receiver:
    """Answers each call with the status that `answer` gives, and with `reply`.

    With `tls_folder` it takes HTTPS, and leaves its self-signed certificate there as hook.crt.
    """

    def __init__(self, tls_folder: Path | None = None) -> None:
        self.calls: list[Call] = []
        self.answer: Callable[[Call], int] = lambda _: 200
        self.reply = b""
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        if tls_folder:
            self._server.socket = _tls(tls_folder).wrap_socket(
                self._server.socket, server_side=True
            )
        self.url = f"{'https' if tls_folder else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def _handler(self) -> type[BaseHTTPRequestHandler]:
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                call = Call(self.path, self.headers, body)
                receiver.calls.append(call)
                call.status = receiver.answer(call)
                with contextlib.suppress(ConnectionError):  # the caller may have given up
                    self._respond(call)

            def _respond(self, call: Call) -> None:
                self.send_response(call.status)
                if call.status // 100 == 3:
                    self.send_header("Location", "/elsewhere")
                if call.retry_after is not None:
                    self.send_header("Retry-After", call.retry_after)
                self.send_header("Content-Length", str(len(receiver.reply)))
                self.end_headers()
                self.wfile.write(receiver.reply)

            def do_GET(self) -> None:
                self.do_POST()

            def log_message(self, *_: object) -> None:
                pass

        return Handler

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()


def _tls(folder: Path) -> ssl.SSLContext:
    command = "openssl req -x509 -newkey ed25519 -nodes -keyout hook.key -out hook.crt -days 2"
    names = ["-subj", "/CN=hook", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command.split(), *names], cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "hook.crt", folder / "hook.key")
    return context
