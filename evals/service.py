"""A loopback server. It plays a job's outside world, and the scripted model."""

import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple


class Response(NamedTuple):
    text: str
    media_type: str = "application/json"
    status: int = 200


class Service(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.routes: dict[str, Callable[[bytes], Response]] = {}
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def route(self, path: str, answer: Callable[[bytes], Response]) -> str:
        """Return the URL. `answer` gets the request's body, in a thread of its own."""
        self.routes[path] = answer
        return f"http://{self.host}{path}"

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Service

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        answer = self.server.routes.get(self.path.partition("?")[0])
        response = answer(body) if answer else Response("Not found", "text/plain", 404)
        data = response.text.encode()
        with suppress(ConnectionError):  # the caller may have been killed meanwhile
            self.send_response(response.status)
            self.send_header("Content-Type", response.media_type)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_POST

    def log_message(self, format: str, *args: Any) -> None:
        pass
