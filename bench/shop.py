"""Three services on one durable PostgreSQL server, with a Kafka broker between them."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from confluent_kafka.cimpl import NewTopic

from bench.sexton import Sexton
from servers import Database, Kafka, Server, wait_until

# Each has a table of its name, whose `user_id` says whose rows they are.
OWNER, SUBSCRIBERS = "users", ("orders", "points")
_ROWS_FOR_A_USER = 3


@dataclass(frozen=True)
class Shop:
    kafka: Kafka
    topic: str
    databases: dict[str, Database]

    def ask(self, users: range) -> None:
        self.databases[OWNER].execute(
            "INSERT INTO sexton_request (entity_type, entity_id)"
            f" SELECT 'user', n FROM generate_series({users.start}, {users[-1]}, {users.step}) n"
        )

    def contents(self) -> list[object]:
        return [
            db.query(f"SELECT count(*), sum(id) FROM {name}") for name, db in self.databases.items()
        ]


@contextmanager
def open_shop(server: Server, kafka: Kafka, users: int) -> Iterator[Shop]:
    with ExitStack() as stack:
        databases = {
            name: stack.enter_context(server.create_database()) for name in (OWNER, *SUBSCRIBERS)
        }
        for name, db in databases.items():
            rows = users if name == OWNER else users * _ROWS_FOR_A_USER
            db.execute(
                f"CREATE TABLE {name} (id INT PRIMARY KEY, user_id INT, deleted_at TIMESTAMP,"
                " payload TEXT)"
            )
            db.execute(
                f"INSERT INTO {name} SELECT n, n % {users}, NULL, repeat('x', 100)"
                f" FROM generate_series(0, {rows - 1}) n"
            )
            if name != OWNER:
                db.execute(f"CREATE INDEX ON {name} (user_id)")
            db.execute(f"VACUUM ANALYZE {name}")
        with server.admin() as admin:
            admin.execute("CHECKPOINT")
        topic = kafka.new_topic_name()
        kafka.ask("create_topics", [NewTopic(topic, 6, config={"retention.ms": "-1"})])
        yield Shop(kafka, topic, databases)


@contextmanager
def agents(
    sexton: Sexton, shop: Shop, grace: str, marks: bool, webhook: str | None = None
) -> Iterator[list[int]]:
    """Gives their process ids once the owner knows its subscribers. Each notifies `webhook`."""
    with ExitStack() as stack:
        pids = []
        for name, db in shop.databases.items():
            config: dict[str, object] = {
                "service": name,
                "database": db.url,
                "stream": {"url": shop.kafka.url, "topic": shop.topic},
            }
            if name == OWNER:
                config["entities"] = {"user": {"table": name, "grace": grace}}
            else:
                config["links"] = [{"from": f"{name}(user_id)", "entity": "user"}]
            if marks:
                config["tables"] = {name: {"mark": "deleted_at"}}
            if webhook:
                target = {"name": "crm", "entity": "user", "webhook": webhook, "secret": "x" * 16}
                config["targets"] = [target]
            file = db.server.folder / f"{name}.yaml"
            file.write_text(json.dumps(config))
            command = [str(sexton.binary), "-c", str(file), "--yes", "--quiet"]
            subprocess.run([*command, "install"], check=True, stdout=subprocess.DEVNULL)
            log = stack.enter_context(file.with_suffix(".log").open("w"))
            agent = stack.enter_context(subprocess.Popen([*command, "agent"], stderr=log))
            stack.callback(agent.terminate)
            pids.append(agent.pid)
        known = "SELECT count(*) FROM sexton_service"
        wait_until(lambda: shop.databases[OWNER].value(known) == len(SUBSCRIBERS), "they have met")
        yield pids


def peak_bytes(pid: int) -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
