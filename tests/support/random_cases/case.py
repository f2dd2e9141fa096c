"""A case and its outcome, as plain values."""

from dataclasses import dataclass, field
from typing import Literal

from program import Changes

Value = int | str | None
Row = dict[str, Value]
Key = tuple[Value, ...]
Action = Literal["delete", "nullify", "default", "redact", "keep", "restrict"]

# A table's name and a row's `n`. Only identical rows of a table with no key share one.
RowId = tuple[str, Value]

REDACTED = "gone"


@dataclass
class Table:
    """Every table has the columns `n`, `kind`, `ts` and `note`, then those of its key and links."""

    name: str
    types: dict[str, str]
    key: tuple[str, ...] = ()
    rows: list[Row] = field(default_factory=list)
    required: set[str] = field(default_factory=set)
    defaults: Row = field(default_factory=dict)
    indexes: list[tuple[str, ...]] = field(default_factory=list)
    embeddings: dict[str, str] = field(default_factory=dict)  # see embedded.py


@dataclass(frozen=True)
class Link:
    """Refers to the key of `to`. Is a foreign key if `declared`, and else a line of the config."""

    table: str
    columns: tuple[str, ...]
    to: str
    action: Action
    declared: bool = False
    when_kind: int | None = None
    collect: bool = False


@dataclass(frozen=True)
class Policy:
    name: str
    table: str
    before: str | None
    where_kind: int | None = None
    keep_newest: int | None = None
    per_kind: bool = False
    runs: bool = True


@dataclass
class Case:
    tables: dict[str, Table]
    links: list[Link]
    policies: list[Policy]
    batch_size: int | None = None
    workers: int = 1
    plan: Literal["sweep", "partition", "rewrite"] | None = None

    def rows(self) -> dict[RowId, Row]:
        return {(name, row["n"]): row for name, table in self.tables.items() for row in table.rows}


@dataclass(frozen=True)
class Outcome:
    rows: dict[str, list[Row]]
    changes: Changes
    blocked: int


def values(row: Row, columns: tuple[str, ...]) -> Key:
    return tuple(row[column] for column in columns)
