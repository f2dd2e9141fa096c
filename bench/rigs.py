"""For each engine: a durable server, identical copies of one data set, and its counters."""

import os
import shutil
import subprocess
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import servers
from bench.data import DataSet
from servers import Database, MySql, Server, Session, Settings, Sqlite

_COPY = "trial"
_TEMPLATE = "template"


@dataclass(frozen=True)
class Counters:
    blocks_touched: int
    blocks_read: int  # from outside the server's own cache
    log_bytes: int  # WAL, or InnoDB's redo log
    disk_bytes: int = 0

    def __sub__(self, earlier: "Counters") -> "Counters":
        return Counters(
            self.blocks_touched - earlier.blocks_touched,
            self.blocks_read - earlier.blocks_read,
            self.log_bytes - earlier.log_bytes,
            self.disk_bytes - earlier.disk_bytes,
        )


@dataclass(frozen=True)
class Contents:
    rows: int
    checksum: int


class Rig(ABC):
    engine: str
    settings: ClassVar[Settings]

    def __init__(self) -> None:
        self.server: Server = servers.start(self.engine, self.settings, durable=True)

    def close(self) -> None:
        self.server.close()

    def tables(self, db: Database) -> list[str]:
        """The application's, each row in one of them."""
        return [table for table in db.tables() if "sexton_" not in table]

    def _count_rows(self, db: Database) -> int:
        return sum(db.value(f"SELECT count(*) FROM {table}") for table in self.tables(db))

    @abstractmethod
    def load(self, data: DataSet) -> int:
        """Called once, before the first copy. Returns the number of rows."""

    @abstractmethod
    def copy(self) -> AbstractContextManager[Database]:
        """The data as it was loaded, on disk and not in the server's cache. One at a time."""

    @abstractmethod
    def contents(self, db: Session, table: str) -> Contents: ...

    @abstractmethod
    def counters(self, db: Session) -> Counters | None: ...

    @abstractmethod
    def version(self) -> str: ...


class PostgresRig(Rig):
    engine = "postgres"
    # Neither autovacuum nor a checkpoint may land on one contender and spare another.
    settings: ClassVar[Settings] = {
        "shared_buffers": "64MB",
        "autovacuum": "off",
        "checkpoint_timeout": "1h",
        "min_wal_size": "2GB",
        "max_wal_size": "8GB",
    }

    def tables(self, db: Database) -> list[str]:
        is_own = "SELECT NOT relispartition AND pg_has_role(relowner, 'USAGE') FROM pg_class"
        listed = super().tables(db)
        return [each for each in listed if db.value(f"{is_own} WHERE oid = %s::regclass", [each])]

    def load(self, data: DataSet) -> int:
        db = self.server.create_database(_TEMPLATE)
        with closing(db.driver):
            data.load(db)
            db.execute("DISCARD TEMP")
            db.execute(f"VACUUM (FREEZE, ANALYZE) {', '.join(db.tables())}")
            return self._count_rows(db)

    @contextmanager
    def copy(self) -> Iterator[Database]:
        with self.server.admin() as admin:
            # This strategy ends with a checkpoint, so each page's first change is logged in full.
            admin.execute(
                f'CREATE DATABASE {_COPY} TEMPLATE "{_TEMPLATE}" STRATEGY FILE_COPY'
                f" OWNER {self.server.owner.user}"
            )
        os.sync()
        with Database(self.server, _COPY) as db:
            # A copy has none of the activity counts that a live database has.
            db.execute(f"ANALYZE {', '.join(db.tables())}")
            yield db

    def contents(self, db: Session, table: str) -> Contents:
        total = "coalesce(sum(hash_record_extended(whole, 0)), 0)"
        [(rows, checksum)] = db.query(f"SELECT count(*), {total} FROM {table} whole")
        return Contents(rows, int(checksum))

    def counters(self, db: Session) -> Counters:
        # A session's counts are certain to be in only once it has ended, or has been told to flush.
        others = (
            "SELECT count(*) FROM pg_stat_activity"
            " WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        servers.wait_until(lambda: db.value(others) == 0, "the contender has disconnected")
        db.execute("SELECT pg_stat_force_next_flush()")
        [row] = db.query(
            "SELECT blks_hit + blks_read, blks_read, pg_current_wal_insert_lsn() - '0/0',"
            " pg_database_size(datid) FROM pg_stat_database WHERE datname = current_database()"
        )
        return Counters(*map(int, row))

    def version(self) -> str:
        with self.server.admin() as admin:
            return f"PostgreSQL {admin.value('SHOW server_version').split()[0]}"


class MariaDbRig(Rig):
    """Copies the whole data folder. Between copies the server is down, and so purges nothing."""

    engine = "mariadb"
    settings: ClassVar[Settings] = {
        "innodb_buffer_pool_size": "64M",
        "innodb_buffer_pool_load_at_startup": 0,
        "innodb_log_file_size": "512M",
        "binlog_format": "ROW",
    }
    server: MySql

    def load(self, data: DataSet) -> int:
        db = self.server.create_database(_COPY)
        with closing(db.driver), self.server.admin() as admin:
            self._version = f"MariaDB {admin.value('SELECT VERSION()').split('-')[0]}"
            data.load(db)
            db.execute(f"ANALYZE TABLE {', '.join(db.tables())}")
            rows = self._count_rows(db)
            admin.execute("RESET MASTER")
            admin.execute("SET GLOBAL innodb_fast_shutdown = 0")  # leaves no purge owing
        self.server.stop()
        self.server.data.rename(self.server.folder / _TEMPLATE)
        return rows

    @contextmanager
    def copy(self) -> Iterator[Database]:
        _copy_to_disk(self.server.folder / _TEMPLATE, self.server.data)
        self.server.start()
        db = Database(self.server, _COPY)
        with closing(db.driver):
            yield db
        self.server.crash()
        shutil.rmtree(self.server.data)

    def contents(self, db: Session, table: str) -> Contents:
        [(_, checksum)] = db.query(f"CHECKSUM TABLE {table}")
        return Contents(db.value(f"SELECT count(*) FROM {table}"), checksum)

    def counters(self, db: Session) -> Counters:
        status = {row[0]: row[1] for row in db.query("SHOW GLOBAL STATUS LIKE 'Innodb%'")}
        names = ("Innodb_buffer_pool_read_requests", "Innodb_pages_read", "Innodb_lsn_current")
        return Counters(*(int(status[name]) for name in names))

    def version(self) -> str:
        return self._version


class SqliteRig(Rig):
    engine = "sqlite"
    settings: ClassVar[Settings] = {"cache_size": -64 * 1024}
    server: Sqlite

    def load(self, data: DataSet) -> int:
        db = self.server.create_database(_TEMPLATE)
        with closing(db.driver):
            data.load(db)
            db.execute("ANALYZE")
            return self._count_rows(db)

    @contextmanager
    def copy(self) -> Iterator[Database]:
        _copy_to_disk(self.server.path(_TEMPLATE), self.server.path(_COPY))
        with Database(self.server, _COPY) as db:
            yield db

    def contents(self, db: Session, table: str) -> Contents:
        rows = db.driver.execute(f"SELECT * FROM {table}")
        sums = [zlib.crc32(repr(row).encode()) for row in rows]
        return Contents(len(sums), sum(sums))

    def counters(self, db: Session) -> None:
        return None

    def version(self) -> str:
        with self.server.admin(_TEMPLATE) as db:
            return f"SQLite {db.value('SELECT sqlite_version()')}"


def _copy_to_disk(source: Path, target: Path) -> None:
    subprocess.run(["cp", "--archive", "--reflink=never", source, target], check=True)
    os.sync()
