"""A web site on a loopback port. It serves as a search service and as a proxy too."""

import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import trustme


class Site:
    def __init__(self):
        self.requests = []  # (the request's target, its headers)
        self.pages = {}  # by path, a function of the handler
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.site = self
        self.port = self._server.server_port
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def serve(self, path, body="", kind="text/html", status=200, **headers):
        """Returns the URL. A header's name is written with _ for -."""
        data = body.encode() if isinstance(body, str) else body
        headers = {"Content_Type": kind, "Content_Length": len(data)} | headers

        def answer(handler):
            handler.send_response(status)
            for name, value in headers.items():
                if value is not None:
                    handler.send_header(name.replace("_", "-"), value)
            handler.end_headers()
            handler.wfile.write(data)

        self.pages[path] = answer
        return self.url + path

    def redirect(self, path, location):
        return self.serve(path, status=302, Location=location)

    def drip(self, path, start, drop):
        """An answer that never ends, and is never silent for long."""

        def answer(handler):
            handler.wfile.write(start)
            while not self.closing.wait(0.02):
                handler.wfile.write(drop)

        self.pages[path] = answer
        return self.url + path

    def use_tls(self, name, ca_file):
        authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.cert_pem.write_to_path(ca_file)
        authority.issue_cert(name).configure_cert(context)
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = self.url.replace("http:", "https:")

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.site.requests.append((self.path, self.headers))
        with suppress(OSError):
            self.server.site.pages.get(urlsplit(self.path).path, lambda handler: handler.send_error(404))(self)

    def do_CONNECT(self):
        self.server.site.requests.append((self.path, self.headers))
        self.send_error(403)

    def log_message(self, *_):
        pass
