import http.client
import json
import socket
from contextlib import chdir, closing
from typing import NamedTuple
from urllib.parse import urlsplit

from support.shell import PATIENCE


class Response(NamedTuple):
    status: int
    json: object
    headers: object
    text: str


class Form(NamedTuple):
    body: bytes
    headers: dict


def multipart(texts, files):
    parts = [(f'name="{name}"', text.encode()) for name, text in texts.items()]
    parts += [(f'name="file"; filename="{name}"', data) for name, data in files.items()]
    body = b"".join(
        f"--edge\r\nContent-Disposition: form-data; {it}\r\n\r\n".encode() + data + b"\r\n" for it, data in parts
    )
    return Form(body + b"--edge--\r\n", {"Content-Type": "multipart/form-data; boundary=edge"})


def send(url, body=b"", headers=None, method="POST"):
    parts = urlsplit(url)
    return _exchange(
        http.client.HTTPConnection(parts.netloc, timeout=PATIENCE),
        method,
        parts.path + "?" + parts.query,
        body,
        headers,
    )


def over_socket(holon, method, path, body=None, headers=None):
    return _exchange(connect_to_socket(holon), method, path, b"" if body is None else body, headers)


def connect_to_socket(holon):
    connection = http.client.HTTPConnection("holon")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.settimeout(PATIENCE)
    with chdir(holon.home / "run"):
        connection.sock.connect("holon.sock")
    return connection


def _exchange(connection, method, path, body, headers):
    with closing(connection):
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers or {})
        response = connection.getresponse()
        text = response.read().decode(errors="replace")
        is_json = text and response.headers.get_content_type() == "application/json"
        return Response(response.status, json.loads(text) if is_json else None, response.headers, text)
