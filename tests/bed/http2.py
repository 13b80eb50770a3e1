"""The server's side of HTTP/2, for the Interceptor. Each stream gets a thread."""

import contextlib
import ssl
import threading
from http.client import HTTPMessage

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.errors import ErrorCodes
from h2.exceptions import ProtocolError
from h2.settings import SettingCodes, Settings
from hyperframe.frame import GoAwayFrame


class Stream:
    def __init__(self, multiplexer, number, headers):
        self.multiplexer, self.number, self.h2 = multiplexer, number, multiplexer.h2
        self.head, self.body, self.is_over = headers, b"", threading.Event()

    def request(self):
        special, headers = dict(self.head), HTTPMessage()
        for name, value in [("Host", special[":authority"]), *self.head]:
            if not name.startswith(":"):
                headers[name] = value
        return special[":method"], special[":path"], headers, self.body

    def reply(self, status, headers, chunks):
        head = [(name, str(value)) for name, value in [(":status", status), *headers]]
        with self.multiplexer.sending():
            self.h2.send_headers(self.number, head)
        for chunk in chunks:
            self._write(chunk)
        with self.multiplexer.sending():
            self.h2.end_stream(self.number)

    def cut(self, code=ErrorCodes.INTERNAL_ERROR):
        with contextlib.suppress(OSError), self.multiplexer.sending():
            self.h2.reset_stream(self.number, code)

    def go_away(self):
        """Says that this stream and any later one will never be looked at."""
        with self.multiplexer.sending():
            last = max(self.number - 2, 0)
            self.multiplexer.tls.write(GoAwayFrame(last_stream_id=last).serialize())

    def await_hang_up(self):
        self.is_over.wait()

    def _write(self, data):
        while data:
            with self.multiplexer.sending():
                window = self.h2.local_flow_control_window(self.number)
                if room := min(window, self.h2.max_outbound_frame_size):
                    self.h2.send_data(self.number, data[:room])
            if not room and self.is_over.wait(0.01):
                raise ConnectionResetError
            data = data[room:]


class Multiplexer:
    """TLS runs in memory, since two threads cannot share one of Python's TLS sockets."""

    def __init__(self, socket, context, max_streams):
        self.socket, self.lock, self.streams = socket, threading.Lock(), {}
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.tls = context.wrap_bio(self.incoming, self.outgoing, server_side=True)
        self.h2 = H2Connection(H2Configuration(client_side=False, header_encoding="utf-8"))
        limit = {SettingCodes.MAX_CONCURRENT_STREAMS: max_streams}
        self.h2.local_settings = Settings(client=False, initial_values=limit)

    def run(self, treat):
        """Calls `treat` with each Stream and its request, until the connection ends."""
        try:
            while data := self.socket.recv(1 << 16):
                with self.sending():
                    self.incoming.write(data)
                    for event in self._events():
                        self._take(event, treat)
        finally:
            for stream in self.streams.values():
                stream.is_over.set()

    @contextlib.contextmanager
    def sending(self):
        with self.lock:
            try:
                yield
            except ProtocolError as error:
                raise ConnectionResetError from error
            if frames := self.h2.data_to_send():
                self.tls.write(frames)
            self.socket.sendall(self.outgoing.read())

    def _events(self):
        with contextlib.suppress(ssl.SSLWantReadError):
            if not self.tls.version():
                self.tls.do_handshake()
                self.h2.initiate_connection()
            while data := self.tls.read(1 << 16):
                yield from self.h2.receive_data(data)

    def _take(self, event, treat):
        match event:
            case events.RequestReceived():
                self.streams[event.stream_id] = Stream(self, event.stream_id, event.headers)
            case events.DataReceived():
                self.streams[event.stream_id].body += event.data
                self.h2.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
            case events.StreamEnded():
                stream = self.streams[event.stream_id]
                threading.Thread(
                    target=treat, args=[stream, *stream.request()], daemon=True
                ).start()
            case events.StreamReset():
                self.streams[event.stream_id].is_over.set()
