"""Closes an account across five services. The argument is the path of `sexton`."""

import os
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import servers
from servers import Database, DatabaseError, wait_until


@dataclass(frozen=True)
class Service:
    is_on_mysql: bool
    table: str
    of_user: str  # which rows are user 7's


SERVICES = {
    "users": Service(False, "users", "id = 7"),
    "orders": Service(False, "orders", "user_id = 7"),
    "points": Service(True, "points", "order_id >= 70"),
    "messages": Service(True, "messages", "sender_id = 7"),
    "marketing": Service(False, "leads", "user_ref = '7'"),
}


class Story:
    def __init__(self, stack: ExitStack, program: str) -> None:
        self.stack = stack
        self.program = program
        self.kafka = stack.enter_context(servers.Kafka())
        postgres = stack.enter_context(servers.start("postgres"))
        mysql = stack.enter_context(
            servers.start("mysql" if servers.available("mysql") else "mariadb")
        )
        self.databases: dict[str, Database] = {}
        for name, service in SERVICES.items():
            db = (mysql if service.is_on_mysql else postgres).create_database(name)
            for statement in Path(__file__).with_name(f"{name}.sql").read_text().splitlines():
                db.execute(statement)
            self.databases[name] = db

    def start(self, name: str, *words: str, quietly: bool = False) -> subprocess.Popen[bytes]:
        config = Path(__file__).with_name(f"{name}.yaml")
        variables = {"DATABASE_URL": self.databases[name].url, "STREAM_URL": self.kafka.url}
        output = subprocess.DEVNULL if quietly else sys.stdout
        command = [self.program, *words, "--yes", "-c", str(config)]
        process = subprocess.Popen(
            command, env={**os.environ, **variables}, stdout=output, stderr=output
        )
        self.stack.enter_context(process)
        self.stack.callback(process.terminate)
        return process

    def run(self, name: str, *words: str, quietly: bool = False) -> None:
        if not quietly:
            say(f"\n{name}$ sexton {' '.join(words)}")
        if self.start(name, *words, quietly=quietly).wait() != 0:
            raise SystemExit(f"sexton {words[0]} failed in {name}")

    def count(self, name: str, suffix: str = "") -> int:
        service = SERVICES[name]
        query = f"SELECT count(*) FROM {service.table}{suffix} WHERE {service.of_user}"
        return int(self.databases[name].value(query))

    def show_rows(self) -> None:
        say("")
        for name in SERVICES:
            say(f"  {name:<10} shows {self.count(name, '_live')} of its {self.count(name)} rows")

    def tell(self) -> None:
        for name in SERVICES:
            self.run(name, "install", quietly=True)
            self.run(name, "agent", "--once", quietly=True)
        awake = [name for name in SERVICES if name != "marketing"]
        for name in awake:
            self.start(name, "agent", quietly=True)
        self.show_rows()

        say("\nUser 7 closes their account while marketing is down.")
        self.run("users", "erase", "user", "7", "--purge")
        waiting = "SELECT waiting_for FROM sexton_tombstone"
        wait_until(
            lambda: self.databases["users"].value(waiting) == "marketing", "the others agree"
        )
        self.show_rows()
        self.run("users", "status", "user", "7")
        try:
            self.databases["orders"].execute("INSERT INTO orders VALUES (72, 7, NULL)")
        except DatabaseError as error:
            say(f"\nA late order is refused: {str(error).splitlines()[0]}")

        say("\nMarketing is back.")
        self.start("marketing", "agent", quietly=True)
        self.run("users", "erase", "user", "7", "--purge", "--wait", "--quiet")
        self.show_rows()
        self.run("users", "receipt", "user", "7")


def say(text: str) -> None:
    print(text, flush=True)


if __name__ == "__main__":
    with ExitStack() as running:
        say("Starting Kafka, PostgreSQL and MySQL")
        Story(running, sys.argv[1]).tell()
