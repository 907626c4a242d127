"""As much of a WebSocket client (RFC 6455) as it takes to send short texts and stay connected."""

import base64
import os
import socket
import threading
from contextlib import suppress

from benchmarks import BenchError

TEXT, PING, PONG = 0x1, 0x9, 0xA
FINAL = MASKED = 0x80
LONGEST_SHORT = 125  # bytes; the next two values say that the length follows


class WebSocket:
    def __init__(self, port: int, path: str) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.incoming = self.socket.makefile("rb")
        self.socket.sendall(
            f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            f"Sec-WebSocket-Key: {base64.b64encode(os.urandom(16)).decode()}\r\n"
            "Sec-WebSocket-Version: 13\r\n\r\n".encode()
        )
        if b" 101 " not in (status := self.incoming.readline()):
            raise BenchError(f"the WebSocket was refused: {status!r}")
        while self.incoming.readline().strip():
            pass
        self.socket.settimeout(None)
        threading.Thread(target=self._answer_pings, daemon=True).start()

    def send(self, text: str) -> None:
        self._send_frame(TEXT, text.encode())

    def close(self) -> None:
        self.socket.close()

    def _send_frame(self, opcode: int, payload: bytes) -> None:
        assert len(payload) <= LONGEST_SHORT
        mask = os.urandom(4)
        masked = bytes(byte ^ mask[index % 4] for index, byte in enumerate(payload))
        self.socket.sendall(bytes([FINAL | opcode, MASKED | len(payload)]) + mask + masked)

    def _answer_pings(self) -> None:
        with suppress(OSError), self.incoming:
            while len(head := self.incoming.read(2)) == 2:
                opcode, length = head[0] & 0x0F, head[1]
                if length > LONGEST_SHORT:
                    length = int.from_bytes(self.incoming.read(2 if length == LONGEST_SHORT + 1 else 8))
                payload = self.incoming.read(length)
                if opcode == PING:
                    self._send_frame(PONG, payload)
