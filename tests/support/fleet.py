"""Several services, each with a database and a config of its own, on one stream."""

import json
import sqlite3
import subprocess
import uuid
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Self

from backups import back_up, restore
from program import Program, Result
from servers import Database, Kafka, Server
from servers.sqlite import LOCK_WAIT_S

Event = dict[str, Any]

_MOST_ROUNDS = 20


class Service:
    def __init__(self, name: str, db: Database, sexton: Program, stream: str) -> None:
        self.name = name
        self.db = db
        self.sexton = sexton
        self.stream = stream

    def configure(self, config: str) -> None:
        self.sexton.configure(self.db.url, f"service: {self.name}\nstream: {self.stream}\n{config}")

    def edit(self, old: str, new: str) -> None:
        """Changes the config."""
        file = self.sexton.folder / "sexton.yaml"
        file.write_text(file.read_text().replace(old, new))

    def run(self, *arguments: object, code: int = 0) -> Result:
        return self.sexton.run(*arguments, "--yes", "--json").expect(code)

    def start_agent(self, quietly: bool = False) -> subprocess.Popen[str]:
        """If `quietly`, its log goes to agent.log, since a pipe that nobody reads fills up."""
        if not quietly:
            return self.sexton.start("agent")
        with (self.sexton.folder / "agent.log").open("a") as log:
            return self.sexton.start("agent", log=log.fileno())

    def ids(self, table: str, where: str = "1 = 1") -> list[int]:
        return [
            each for (each,) in self.db.query(f"SELECT id FROM {table} WHERE {where} ORDER BY id")
        ]

    def standing(self, entity: str, entity_id: object) -> tuple[str, list[str]]:
        status = self.run("status", entity, entity_id).json
        return status["state"], status["waiting_for"]

    def alerts(self) -> str:
        return "\n".join(self.run("status").json["alerts"])


class Fleet:
    """On the embedded stream, or else on a new topic of `kafka`."""

    def __init__(
        self, program: Path, folder: Path, server: Server, kafka: Kafka | None = None
    ) -> None:
        self.program = program
        self.folder = folder
        self.server = server
        self.kafka = kafka
        self.file = folder / "stream.db"
        self.topic = kafka.new_topic_name() if kafka else "events"
        url = kafka.url if kafka else f"sqlite:{self.file}"
        self.stream = json.dumps({"url": url, "topic": self.topic})
        self.services: list[Service] = []
        self._stack = ExitStack()

    def add(
        self,
        name: str,
        config: str,
        statements: Sequence[str],
        server: Server | None = None,
        installs: bool = True,
    ) -> Service:
        """Installed, and not yet known to the others."""
        db = self._stack.enter_context((server or self.server).create_database())
        for statement in statements:
            db.execute(statement)
        (self.folder / name).mkdir()
        sexton = self._stack.enter_context(Program(self.program, self.folder / name))
        service = Service(name, db, sexton, self.stream)
        service.configure(config)
        if installs:
            service.run("install")
        self.services.append(service)
        return service

    def copy(self, original: Service) -> Service:
        """Restores a dump of its database under another name. `settle` runs it only by name."""
        db = self._stack.enter_context(original.db.server.create_database())
        folder = self.folder / db.name
        folder.mkdir()
        restore(back_up(original.db, folder / "backup"), db)
        config = (original.sexton.folder / "sexton.yaml").read_text()
        (folder / "sexton.yaml").write_text(config.replace(original.db.url, db.url))
        sexton = self._stack.enter_context(Program(self.program, folder))
        return Service(original.name, db, sexton, self.stream)

    def trim(self) -> None:
        """Drops the embedded stream's events, once every service has read one more."""
        self.settle()
        self.send({"eventType": "Unknown"})
        self.settle()
        with closing(sqlite3.connect(self.file, timeout=LOCK_WAIT_S)) as stream, stream:
            stream.execute("DELETE FROM sexton_event WHERE payload NOT LIKE '%Unknown%'")

    def settle(self, *awake: Service) -> None:
        """Runs these agents, or all, in turns until none has more to say."""
        services = awake or self.services

        def read() -> list[int]:
            """An agent reads its own events too."""
            offsets = "SELECT sum(next_offset) FROM sexton_position"
            return [each.db.value(offsets) for each in services]

        for _ in range(_MOST_ROUNDS):
            before = read()
            for each in services:
                each.run("agent", "--once")
            if read() == before:
                return
        raise AssertionError("the services never fall silent")

    def send(self, *events: Event | bytes) -> None:
        """As a producer that is not Sexton. An agent must have made the stream."""
        payloads = [
            each if isinstance(each, bytes) else json.dumps(each).encode() for each in events
        ]
        if self.kafka:
            return self.kafka.send(self.topic, *payloads)
        with closing(sqlite3.connect(self.file, timeout=LOCK_WAIT_S)) as stream, stream:
            stream.executemany(
                "INSERT INTO sexton_event SELECT ?, coalesce(max(number) + 1, 0), NULL,"
                " CAST(? AS TEXT) FROM sexton_event",
                [(self.topic, each) for each in payloads],
            )

    def payloads(self) -> list[str]:
        if self.kafka:
            return [each.decode() for each in self.kafka.read(self.topic)]
        with closing(sqlite3.connect(self.file, timeout=LOCK_WAIT_S)) as stream:
            rows = stream.execute("SELECT payload FROM sexton_event ORDER BY number")
            return [each for (each,) in rows]

    def events(self) -> list[Event]:
        return [json.loads(each) for each in self.payloads()]

    def users(self, options: str = "grace: 0s", more: str = "") -> Service:
        config = f"entities: {{user: {{table: users, {options}}}}}\n{more}"
        return self.add(
            "users",
            config,
            ["CREATE TABLE users (id INT PRIMARY KEY)", "INSERT INTO users VALUES (1), (2)"],
        )

    def orders(self, more: str = "", entities: str = "") -> Service:
        """Order 12 was cancelled by the application."""
        config = (
            f"entities: {{order: {{table: orders}}, {entities}}}\ntables:"
            f" {{orders: {{mark: gone}}}}\n"
            f"links: [{{from: orders(user_id), entity: user}}]\n{more}"
        )
        statements = [
            "CREATE TABLE orders (id INT PRIMARY KEY, user_id INT, gone INT NOT NULL)",
            "INSERT INTO orders VALUES (10, 1, 0), (11, 1, 0), (12, 1, 1), (20, 2, 0)",
        ]
        return self.add("orders", config, statements)

    def shipping(self) -> Service:
        config = (
            "tables: {parcels: {live_view: true}}\nlinks:"
            " [{from: parcels(order_id), entity: order}]"
        )
        statements = [
            "CREATE TABLE parcels (id INT PRIMARY KEY, order_id VARCHAR(9))",
            "INSERT INTO parcels VALUES (1, '10'), (2, '11'), (3, '20'), (4, '010')",
        ]
        return self.add("shipping", config, statements)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()


def event(kind: str, entity_id: object, source: str = "users", **more: object) -> Event:
    """About a user."""
    return {
        "eventId": str(uuid.uuid4()),
        "eventType": kind,
        "entityType": "user",
        "entityId": entity_id,
        "occurredAt": "2025-04-15T10:00:00.000Z",
        "metadata": {"sourceService": source},
        **more,
    }
