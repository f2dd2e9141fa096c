"""Runs contenders on identical copies of a data set, and checks that they leave the same rows."""

import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from bench.contender import Contender, Work
from bench.data import DataSet
from bench.rigs import Contents, Counters, Rig
from bench.sexton import Sexton, with_url
from servers import Database

# Below this a share of the data may hold no rows, and the application no workflow to add to.
_FEWEST_ROWS = 1000


@dataclass(frozen=True)
class Options:
    sexton: Sexton
    build: Path  # the folder for the DBOS client and the files of `keep`
    scale: float
    repeat: int
    only: re.Pattern[str]
    keep: bool


@dataclass(frozen=True)
class Trial:
    name: str
    work: Work
    counters: Counters | None
    rows_deleted: int
    disk_left_bytes: int = 0


@dataclass(frozen=True)
class _Loaded:
    rig: Rig
    rows: int


Trials = dict[str, Trial]


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Lab:
    """Closing it ends its servers."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.sexton = options.sexton
        self._loaded: dict[tuple[type[Rig], DataSet], _Loaded] = {}
        self._servers = ExitStack()
        self.others: set[str] = set()  # the versions of servers that a case starts itself

    def close(self) -> None:
        self._servers.close()

    def scaled(self, rows: int) -> int:
        return max(_FEWEST_ROWS, round(rows * self.options.scale))

    def versions(self) -> list[str]:
        return sorted({loaded.rig.version() for loaded in self._loaded.values()} | self.others)

    def compare(self, kind: type[Rig], data: DataSet, contenders: Sequence[Contender]) -> Trials:
        """Each contender's median trial, by name. They take turns, so that drift hits all alike."""
        chosen = [each for each in contenders if self.options.only.search(each.name)]
        if not chosen:
            return {}
        loaded = self._load(kind, data)
        if self.options.keep:
            self._keep(loaded.rig, max(chosen, key=lambda each: each.config is not None))
        trials: dict[str, list[Trial]] = {each.name: [] for each in chosen}
        left: dict[str, dict[str, Contents]] = {}
        for contender in chosen * self.options.repeat:
            trial, contents = _try(loaded, contender)
            trials[contender.name].append(trial)
            if (contender.deletes or contender.redacts) and contender.is_exact:
                _check(contender.name, contents, left)
        return {name: _median(each) for name, each in trials.items()}

    def _load(self, kind: type[Rig], data: DataSet) -> _Loaded:
        if (kind, data) not in self._loaded:
            start = time.monotonic()
            rig = self._servers.enter_context(closing(kind()))
            rows = rig.load(data)
            self._loaded[kind, data] = _Loaded(rig, rows)
            say(f"  loaded {rows:,} rows into {kind.engine} in {time.monotonic() - start:.0f} s")
        return self._loaded[kind, data]

    def _keep(self, rig: Rig, contender: Contender) -> NoReturn:
        """Serves a copy until interrupted, and a new one each time that `fresh` is read."""
        folder = self.options.build / "bench"
        folder.mkdir(parents=True, exist_ok=True)
        config, fresh = folder / "sexton.yaml", folder / "fresh"
        fresh.unlink(missing_ok=True)
        os.mkfifo(fresh)
        say(f"Process {os.getpid()} keeps a server up. For each new copy, run: cat {fresh}")
        with ExitStack() as current:
            while True:
                with fresh.open("w") as reader:
                    current.close()
                    db = current.enter_context(_prepared(rig, contender))
                    print(db.url, file=reader)
                    if contender.config:
                        config.write_text(with_url(contender.config, db.url))
                        print(self.sexton.binary, "retain --yes -c", config, file=reader)
                # Opening again before the reader has seen the end would hand it a second copy.
                time.sleep(1)


@contextmanager
def _prepared(rig: Rig, contender: Contender) -> Iterator[Database]:
    with rig.copy() as db:
        if contender.drops_foreign_key:
            db.execute("ALTER TABLE step_outputs DROP CONSTRAINT step_workflow")
        if contender.prepare:
            contender.prepare(db)
        yield db


def _try(loaded: _Loaded, contender: Contender) -> tuple[Trial, dict[str, Contents]]:
    rig = loaded.rig
    with _prepared(rig, contender) as db:
        before = rig.counters(db)
        work = contender.run(db)
        after = rig.counters(db)
        contents = {table: rig.contents(db, table) for table in rig.tables(db)}
    deleted = loaded.rows - sum(each.rows for each in contents.values())
    say(f"  {contender.name}: {deleted:,} rows in {work.seconds:.2f} s")
    if contender.deletes != (deleted > 0):
        raise RuntimeError(f"{contender.name} deleted {deleted} rows")
    counters = after - before if after and before else None
    return Trial(
        contender.name, work, counters, deleted, after.disk_bytes if after else 0
    ), contents


def _check(name: str, contents: dict[str, Contents], left: dict[str, dict[str, Contents]]) -> None:
    for other, expected in left.items():
        if differing := [table for table in expected if contents[table] != expected[table]]:
            raise RuntimeError(f"{name} and {other} left different rows in {', '.join(differing)}")
    left[name] = contents


def _median(trials: list[Trial]) -> Trial:
    return sorted(trials, key=lambda trial: trial.work.seconds)[len(trials) // 2]


def fastest(trials: Trials, contenders: Sequence[Contender]) -> float:
    """The best time among these contenders, in seconds."""
    return min(trials[each.name].work.seconds for each in contenders)
