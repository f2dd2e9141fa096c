"""The data sets. Each is the same on every run."""

import hashlib
import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Protocol

from dbos import Dbos
from servers import Database

_EPOCH_MS = 1_700_000_000_000
_GAP_MS = 10
_FINISHING_SHARE = 0.98
_PARTITIONS = 8
_LOG_START = datetime(2024, 1, 1)


class DataSet(Protocol):
    """Hashable: equal data sets are loaded once a run."""

    def load(self, db: Database) -> None: ...


@dataclass(frozen=True)
class Workflows:
    """Workflows with random keys and five steps each, which a foreign key ties to them.

    One starts every 10 ms, and runs for up to a quarter of the time that the data covers, so the
    steps of many workflows are interleaved on disk. One in fifty never ends.
    """

    count: int

    def load(self, db: Database) -> None:
        if db.server.family == "postgres":
            self._run(db, "runs")
        if db.server.family == "sqlite":
            db.driver.create_function("digest", 1, _digest)
            db.driver.create_function("draw", 1, lambda text: int(_digest(text)[:8], 16))
        self._run(db, "workflows")

    def cutoff_ms(self, share: float) -> int:
        """The time by which about this share of the workflows has ended."""
        ended = share * self.count / _FINISHING_SHARE
        # The rate of endings rises until the longest of the first workflows ends, and falls once
        # the last has started.
        starts = ended + self._span / 2
        if ended < self._span / 2:
            starts = math.sqrt(2 * self._span * ended)
        elif starts > self.count:
            starts = self.count + self._span - math.sqrt(2 * self._span * (self.count - ended))
        return _EPOCH_MS + round(starts) * _GAP_MS

    @property
    def _span(self) -> int:
        return self.count // 4

    def _run(self, db: Database, script: str) -> None:
        shape = {"count": self.count, "span": self._span, "partitions": _PARTITIONS}
        _run_script(db, script, **shape, epoch=_EPOCH_MS, gap=_GAP_MS)


@dataclass(frozen=True)
class DbosWorkflows(Workflows):
    """The same workflows, in the schema that DBOS's own migrations make."""

    dbos: Dbos

    def load(self, db: Database) -> None:
        self.dbos.run("migrate", db.url)
        self._run(db, "runs")
        self._run(db, "dbos")


@dataclass(frozen=True)
class PartitionedWorkflows(Workflows):
    """In eight partitions by their start, and short beside one. On PostgreSQL only."""

    def load(self, db: Database) -> None:
        self._run(db, "runs")
        self._run(db, "partitioned")

    def cutoff_ms(self, share: float) -> int:
        """The time by which this share of the partitions has ended, but for the open ones."""
        return _EPOCH_MS + round(share * self.count + self._span + 1) * _GAP_MS

    @property
    def partition_ms(self) -> int:
        return self.count * _GAP_MS // _PARTITIONS

    @property
    def _span(self) -> int:
        return self.count // 400


@dataclass(frozen=True)
class Events:
    """One table with a rising key, and nothing that refers to it."""

    count: int

    def load(self, db: Database) -> None:
        _run_script(db, "events", count=self.count, start=_LOG_START)

    def cutoff(self, share: float) -> datetime:
        return _LOG_START + timedelta(seconds=round(share * self.count) + 1)


@dataclass(frozen=True)
class Logins(Events):
    """The same kind of log, with a column to redact."""

    def load(self, db: Database) -> None:
        _run_script(db, "logins", count=self.count, start=_LOG_START)


@dataclass(frozen=True)
class Forum:
    """Users with posts, and comments on those, each table's rows of many users interleaved."""

    users: int
    posts_each: int
    comments_each: int

    def load(self, db: Database) -> None:
        posts = self.users * self.posts_each
        _run_script(db, "forum", users=self.users, posts=posts, comments=posts * self.comments_each)


@dataclass(frozen=True)
class Chain:
    """Each row refers to the one before it."""

    count: int

    def load(self, db: Database) -> None:
        _run_script(db, "chain", count=self.count)


def _digest(value: object) -> str:
    return hashlib.md5(str(value).encode(), usedforsecurity=False).hexdigest()


def _run_script(db: Database, name: str, **values: object) -> None:
    script = (Path(__file__).parent / f"sql/{name}.{db.server.family}.sql").read_text()
    for statement in script.format(**values).split(";\n"):
        if statement.strip():
            db.execute(statement)
