"""Two services as a released Sexton left them, with deletions in every state.

The snapshots in tests/integration/upgrade were written by the release itself, with
`PYTHONPATH=tests/support python -m released PATH_OF_THAT_SEXTON 2`.
"""

import datetime
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import servers
from fleet import Fleet, Service
from program import ROOT
from scripts import play_script

FOLDER = ROOT / "tests/integration/upgrade"
ENGINES = ("sqlite", "postgres", "mariadb")

_LONG = "tombstones: {ttl: 36500d}"
_USERS = range(1, 10)
_SERVICES = {
    "users": (
        f"entities: {{user: {{table: users, grace: 3650d}}}}\n{_LONG}",
        "CREATE TABLE users (id INT PRIMARY KEY)",
        "INSERT INTO users VALUES " + ", ".join(f"({n})" for n in _USERS),
    ),
    "orders": (
        f"links: [{{from: orders(user_id), entity: user}}]\n{_LONG}\n"
        "tables: {orders: {mark: deleted, live_view: true}}",
        "CREATE TABLE orders (id INT PRIMARY KEY, user_id INT, deleted BOOLEAN NOT NULL)",
        "INSERT INTO orders VALUES " + ", ".join(f"({10 * n}, {n}, FALSE)" for n in _USERS),
    ),
}


def _play(fleet: Fleet, users: Service, orders: Service) -> None:
    """User 1 is in the history, 2 is purged, 3 restored, 4 pending, and 5 held. The subscriber has
    answered for 6 and the owner has not read that, 7 is in the outbox, and 8 is a request.
    """
    fleet.settle()
    users.run("erase", "user", 1, "--purge")
    fleet.settle()
    for each in (users, orders):
        each.db.execute("UPDATE sexton_tombstone SET expire_at = changed_at")
    users.run("erase", "user", 2, "--purge", "--operator", "ann")
    users.run("erase", "user", 3, 4)
    fleet.settle()
    users.run("restore", "user", 3)
    users.run("hold", "add", "user", 5, "--reason", "lawsuit")
    fleet.settle()
    users.run("erase", "user", 6, "--purge")
    fleet.settle(orders)
    users.edit(str(fleet.file), "missing/stream.db")
    users.sexton.run("erase", "user", 7, "--yes")
    users.db.execute("UPDATE sexton_outbox SET last_error = NULL")
    users.db.execute("INSERT INTO sexton_request (entity_type, entity_id) VALUES ('user', '8')")


def _literal(value: object, family: str) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, bytes | memoryview):
        return f"'\\x{value.hex()}'" if family == "postgres" else f"x'{value.hex()}'"
    if isinstance(value, str | datetime.datetime):
        text = str(value).replace("'", "''")
        return "'" + (text.replace("\\", "\\\\") if family == "mysql" else text) + "'"
    return str(value)


def _dump(service: Service, install: str) -> str:
    """The application's rows come first, and the claims last, so that no guard is in the way."""
    db, family = service.db, service.db.server.family
    names = [each.split(".")[-1].strip('"`') for each in db.tables()]
    state = [each for each in names if each.startswith("sexton_") and each != "sexton_deleted"]
    lines = [install]
    for table in [service.name, *sorted(state, key=lambda name: name == "sexton_claim")]:
        rows = [] if table.startswith("sexton_rows") else db.query(f"SELECT * FROM {table}")
        if rows and table != "sexton_audit":
            lines.append(f"DELETE FROM {table};")
        keyword = "OVERRIDING SYSTEM VALUE VALUES" if family == "postgres" else "VALUES"
        for row in rows:
            values = ", ".join(_literal(each, family) for each in row)
            lines.append(f"INSERT INTO {table} {keyword} ({values});")
    if family == "postgres":
        for table in ("sexton_outbox", "sexton_request"):
            lines.append(f"ALTER TABLE {table} ALTER id RESTART 100;")
    return "\n".join(lines) + "\n"


def write(program: Path, state_format: int, engine: str) -> None:
    with (
        tempfile.TemporaryDirectory() as temporary,
        servers.start(engine) as server,
        Fleet(program, Path(temporary), server) as fleet,
    ):
        both = [fleet.add(name, config, rest) for name, (config, *rest) in _SERVICES.items()]
        installs = [each.sexton.run("install", "--print").expect(0).stdout for each in both]
        _play(fleet, *both)
        folder = FOLDER / f"format-{state_format}" / engine
        folder.mkdir(parents=True, exist_ok=True)
        for each, install in zip(both, installs, strict=True):
            (folder / f"{each.name}.sql").write_text(_dump(each, install))
        (folder / "events.jsonl").write_text("".join(f"{each}\n" for each in fleet.payloads()))


def load(fleet: Fleet, state_format: int) -> list[Service]:
    """Returns the services `users` and `orders`, which have not been upgraded."""
    folder = FOLDER / f"format-{state_format}" / fleet.server.engine
    for name, (config, create, _) in _SERVICES.items():
        service = fleet.add(name, config, [create], installs=False)
        play_script(service.db, (folder / f"{name}.sql").read_text())
    create_stream = (
        "CREATE TABLE sexton_event (topic TEXT NOT NULL, number INTEGER NOT NULL, key TEXT,"
        " payload TEXT, UNIQUE (topic, number))"
    )
    with closing(sqlite3.connect(fleet.file)) as stream:
        stream.execute(create_stream)
    fleet.send(*(folder / "events.jsonl").read_bytes().splitlines())
    return fleet.services


if __name__ == "__main__":
    for each_engine in ENGINES:
        write(Path(sys.argv[1]), int(sys.argv[2]), each_engine)
