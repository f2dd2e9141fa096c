"""A way to delete the expired rows, and what it reports of one run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from servers import Database


@dataclass(frozen=True)
class Work:
    delete_seconds: float  # all of the run that was not VACUUM, start-up and pauses included
    vacuum_seconds: float = 0
    batch_seconds: Sequence[float] = ()
    peak_bytes: int = 0
    latency_seconds: Sequence[float] = ()  # of the application's transactions, if it ran
    failed_transactions: int = 0
    plan: str = ""  # if it is Sexton

    @property
    def seconds(self) -> float:
        return self.delete_seconds + self.vacuum_seconds


@dataclass(frozen=True)
class Contender:
    name: str
    run: Callable[[Database], Work]
    deletes: bool = True
    redacts: bool = False
    is_exact: bool = True  # it must leave the same rows as the others
    drops_foreign_key: bool = False  # from its copy of the workflows, before the clock starts
    config: str | None = None  # if it is Sexton
    prepare: Callable[[Database], object] | None = None  # before the clock and the counters start

    def preceded_by(self, statement: str) -> "Contender":
        def prepare(db: Database) -> None:
            db.execute(statement)
            if self.prepare:
                self.prepare(db)

        return replace(self, prepare=prepare)
