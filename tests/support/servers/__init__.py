"""Throwaway servers on loopback, for the tests and the benchmarks.

    with servers.start("postgres") as server, server.create_database() as db:
        db.execute("CREATE TABLE log (id INT PRIMARY KEY)")
        subprocess.run(["sexton", "retain", "--db", db.url, ...])

A server dies with the process that started it, even if that process is killed.
"""

from servers.debezium import Debezium
from servers.kafka import Kafka
from servers.mysql import MySql
from servers.pgbouncer import PgBouncer
from servers.postgres import Postgres
from servers.process import wait_until
from servers.programs import conda_bin, conda_offers
from servers.server import (
    Database,
    DatabaseError,
    Login,
    NetworkServer,
    Row,
    Server,
    Session,
    Settings,
)
from servers.sqlite import Sqlite

__all__ = [
    "ENGINES",
    "Database",
    "DatabaseError",
    "Debezium",
    "Kafka",
    "Login",
    "MySql",
    "NetworkServer",
    "PgBouncer",
    "Postgres",
    "Row",
    "Server",
    "Session",
    "Settings",
    "Sqlite",
    "available",
    "names_of",
    "start",
    "wait_until",
]

_FROM_CONDA = {
    "postgres13": "postgresql=13",
    "postgres18": "postgresql=18",
    "mysql": "mysql-server=8.4",
    "mysql9": "mysql-server=9",
}

# `postgres` and `mariadb` are the system's own: 15 and 10.11 on Debian 12.
ENGINES = ("sqlite", "postgres", "mariadb", *_FROM_CONDA)


def available(engine: str) -> bool:
    """False if the engine comes from conda-forge and cannot be installed from there."""
    return engine not in _FROM_CONDA or conda_offers(_FROM_CONDA[engine])


def names_of(engine: str) -> set[str]:
    """The names by which a test may ask for this engine: its family's, and its maker's."""
    if engine == "mariadb":
        return {"mysql", "mariadb"}
    if engine.startswith("mysql"):
        return {"mysql", "oracle"}
    if engine in ("postgres", "postgres18"):
        return {"postgres", "recentpg", engine}
    return {engine.rstrip("0123456789")}


def start(engine: str, settings: Settings | None = None, *, durable: bool = False) -> Server:
    """Starts one of `ENGINES`, with `settings` on top of the defaults.

    Unless `durable`, the server does not sync to disk and may keep its files in memory. It still
    loses no commit in a `crash`.
    """
    if engine not in ENGINES:
        raise ValueError(f"unknown engine {engine!r}; choose from {', '.join(ENGINES)}")
    if engine == "sqlite":
        return Sqlite(settings or {}, durable)
    programs = conda_bin(_FROM_CONDA[engine]) if engine in _FROM_CONDA else None
    kind = Postgres if engine.startswith("postgres") else MySql
    return kind(engine, programs, settings or {}, durable).launch()
