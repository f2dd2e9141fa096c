"""Dumps a database and restores it, with each engine's own programs."""

import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from servers import Database
from servers.mysql import MySql
from servers.postgres import Postgres
from servers.sqlite import Sqlite


def _mysql_options(server: MySql) -> list[str]:
    return ["--no-defaults", f"--socket={server.socket}", f"--user={server.superuser.user}"]


def _run(*command: object, script: Path | None = None) -> bytes:
    given = script.read_bytes() if script else None
    done = subprocess.run([str(each) for each in command], input=given, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def back_up(db: Database, file: Path) -> Path:
    server = db.server
    if isinstance(server, Postgres):
        file.write_bytes(_run(server.program("pg_dump"), db.url))
    elif isinstance(server, MySql):
        file.write_bytes(_run("mariadb-dump", *_mysql_options(server), "--hex-blob", db.name))
    else:
        with closing(sqlite3.connect(file)) as copy:
            db.driver.backup(copy)
    return file


def restore(file: Path, db: Database) -> None:
    """Replaces the database with a new one of the same name."""
    server = db.server
    db.driver.close()
    server.drop_database(db.name)
    server.create_database(db.name).driver.close()
    if isinstance(server, Postgres):
        _run(server.program("psql"), "--no-psqlrc", "--set=ON_ERROR_STOP=1", db.url, script=file)
    elif isinstance(server, MySql):
        _run("mariadb", *_mysql_options(server), db.name, script=file)
    elif isinstance(server, Sqlite):
        server.path(db.name).write_bytes(file.read_bytes())
    db.reconnect()
