"""Redis, and as much of a client as the tests need."""

import contextlib
import shutil
import signal
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Self

from servers import process
from servers.programs import system_program

Reply = str | int | list["Reply"] | None


class RedisError(Exception):
    pass


class Redis:
    """Keeps no data on disk, and asks for `password`.

    With `tls`, a folder that `make_certificate` has filled, it also takes TLS on `tls_port`.
    """

    password = "p@ss/word-of-redis"

    def __init__(self, *more: str, tls: Path | None = None) -> None:
        self.folder = process.make_folder(durable=False)
        self.port = process.free_port()
        self.url = f"redis://:p%40ss%2Fword-of-redis@127.0.0.1:{self.port}"
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", *more]
        self.tls_port = process.free_port()
        if tls:
            options += ["--tls-port", str(self.tls_port), "--tls-auth-clients", "optional"]
            options += ["--tls-cert-file", f"{tls}/redis.crt", "--tls-key-file", f"{tls}/redis.key"]
            options += ["--tls-ca-cert-file", f"{tls}/redis.crt"]
        command: process.Command = [
            system_program("redis-server"),
            *options,
            *("--requirepass", self.password),
        ]
        self._daemon = process.Daemon(command, self.folder, signal.SIGKILL)
        self._daemon.wait_until(self._answers)

    def call(self, *words: object, database: int = 0, first: tuple[str, ...] = ()) -> Reply:
        """`first` is a command to send just before, on the same connection."""
        with (
            socket.create_connection(("127.0.0.1", self.port)) as connection,
            connection.makefile("rb") as replies,
        ):
            for command in (("AUTH", self.password), first or ("SELECT", database), words):
                parts = [str(word).encode() for word in command]
                sized = (b"$%d\r\n%s\r\n" % (len(part), part) for part in parts)
                connection.sendall(b"*%d\r\n%s" % (len(parts), b"".join(sized)))
                reply = _read(replies)
            return reply

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._daemon.end()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _answers(self) -> bool:
        try:
            return self.call("PING") == "PONG"
        except ConnectionError:
            return False


@contextlib.contextmanager
def make_certificate() -> Iterator[Path]:
    """A folder with redis.crt, which is self-signed and only for `localhost`, and redis.key."""
    folder = process.make_folder(durable=False)
    command = "openssl req -x509 -newkey ed25519 -nodes -keyout redis.key -out redis.crt -days 2"
    try:
        name = ["-subj", "/CN=redis", "-addext", "subjectAltName=DNS:localhost"]
        process.run([*command.split(), *name], folder)
        yield folder
    finally:
        shutil.rmtree(folder)


@contextlib.contextmanager
def start_cluster(tls: Path) -> Iterator[list[Redis]]:
    """Three nodes, each with a third of the slots. They announce their IP address."""
    with contextlib.ExitStack() as stack:
        nodes: list[Redis] = []
        for first, last in [(0, 5460), (5461, 10922), (10923, 16383)]:
            bus = process.free_port()
            options = f"--cluster-enabled yes --tls-cluster yes --cluster-port {bus}"
            node = stack.enter_context(Redis(*options.split(), tls=tls))
            node.call("CLUSTER", "ADDSLOTSRANGE", first, last)
            node.call("CLUSTER", "SET-CONFIG-EPOCH", len(nodes) + 1)
            for other in nodes:
                other.call("CLUSTER", "MEET", "127.0.0.1", node.tls_port, bus)
            nodes.append(node)
        process.wait_until(
            lambda: all("cluster_state:ok" in str(each.call("CLUSTER", "INFO")) for each in nodes),
            "the cluster has formed",
        )
        yield nodes


def _read(replies: IO[bytes]) -> Reply:
    line = replies.readline().decode().rstrip("\r\n")
    kind, text = line[0], line[1:]
    if kind == "-":
        raise RedisError(text)
    if kind == "+":
        return text
    number = int(text)
    if kind == ":":
        return number
    if number < 0:
        return None
    if kind == "*":
        return [_read(replies) for _ in range(number)]
    return replies.read(number + 2)[:-2].decode()
