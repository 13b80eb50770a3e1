"""A TCP relay on loopback, whose connections a test can cut."""

import asyncio
import base64
import contextlib
import threading


class Relay:
    """Without a port it is an HTTP and SOCKS5 proxy, which takes any host to mean loopback.

    `tls` is the context that it serves with, `onward_tls` the one that it connects with, and
    `login` the `user:password` that it demands as a proxy. `round_trip` is the seconds that it adds
    to each exchange, and to connecting.
    """

    def __init__(self, port=None, tls=None, onward_tls=None, login=None, round_trip=0):
        self.port, self.tls, self.onward_tls, self.login = port, tls, onward_tls, login
        self.round_trip = round_trip
        self.tunnels, self.writers, self.connections = [], [], 0
        self.loop = asyncio.new_event_loop()

    def __enter__(self):
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        self.server = self._do(asyncio.start_server(self._serve, "127.0.0.1", 0, ssl=self.tls))
        self.address = f"127.0.0.1:{self.server.sockets[0].getsockname()[1]}"
        self.url = f"{'https' if self.port or self.tls else 'http'}://{self.address}"
        return self

    def __exit__(self, *_):
        self.loop.call_soon_threadsafe(self.server.close)
        self.cut()
        self.loop.call_soon_threadsafe(self.loop.stop)

    def cut(self):
        async def abort_all():
            while self.writers:
                self.writers.pop().transport.abort()
            others = asyncio.all_tasks() - {asyncio.current_task()}
            if others:
                await asyncio.wait(others, timeout=1)

        self._do(abort_all())

    def _do(self, work):
        return asyncio.run_coroutine_threadsafe(work, self.loop).result()

    async def _serve(self, reader, writer):
        self.writers.append(writer)
        self.connections += 1
        with contextlib.closing(writer), contextlib.suppress(OSError, asyncio.IncompleteReadError):
            port = self.port or await self._tunnel(reader, writer)
            await asyncio.sleep(self.round_trip)
            answers, onward = await asyncio.open_connection("127.0.0.1", port, ssl=self.onward_tls)
            self.writers.append(onward)
            delay = self.round_trip / 2
            await asyncio.gather(copy(reader, onward, delay), copy(answers, writer, delay))

    async def _tunnel(self, reader, writer):
        is_socks = await reader.readexactly(1) == b"\x05"
        port, login, success = await (socks_request if is_socks else connect_request)(
            reader, writer
        )
        if login != self.login:
            raise PermissionError
        self.tunnels.append(port)
        writer.write(success)
        return port


async def copy(reader, writer, delay):
    loop = asyncio.get_running_loop()
    with contextlib.closing(writer), contextlib.suppress(OSError):
        while data := await reader.read(65536):
            loop.call_later(delay, writer.write, data)
        # Timers fire in order, so this one comes after the last write.
        loop.call_later(delay, (sent := asyncio.Event()).set)
        await sent.wait()


async def connect_request(reader, _):
    first, *headers = (await reader.readuntil(b"\r\n\r\n")).decode().splitlines()
    logins = [
        line.split()[-1] for line in headers if line.lower().startswith("proxy-authorization")
    ]
    login = base64.b64decode(logins[0]).decode() if logins else None
    return int(first.split()[1].rpartition(":")[2]), login, b"HTTP/1.1 200 OK\r\n\r\n"


async def socks_request(reader, writer):
    async def counted():
        return await reader.readexactly((await reader.readexactly(1))[0])

    login, has_login = None, 2 in await counted()
    writer.write(b"\x05\x02" if has_login else b"\x05\x00")
    if has_login:
        await reader.readexactly(1)
        login = f"{(await counted()).decode()}:{(await counted()).decode()}"
        writer.write(b"\x01\x00")
    is_name = (await reader.readexactly(4))[3] == 3
    await (counted() if is_name else reader.readexactly(4))
    return int.from_bytes(await reader.readexactly(2), "big"), login, b"\x05\x00\x00\x01" + bytes(6)
