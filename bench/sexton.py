"""Sexton as a contender. It is charged for the whole life of its process."""

import json
import os
import re
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from bench.contender import Contender, Work
from key_checks import unchecked_url
from servers import Database

HEADER = "version: 1\ndatabase: ${DATABASE_URL}\n"
LINK = "links: [{from: step_outputs(workflow_uuid), to: workflow_status}]\n"


def policy(table: str, column: str, cutoff: int | datetime, more: str = "") -> str:
    """A config with one policy. An integer cutoff, like its column, is in milliseconds."""
    if isinstance(cutoff, int):
        before = datetime.fromtimestamp(cutoff / 1000, UTC).isoformat(timespec="milliseconds")
        rule = f"unit: ms, before: '{before}'"
    else:
        rule = f"before: '{cutoff.isoformat()}Z'"
    rule += f", {more}" if more else ""
    return f"{HEADER}retention: [{{name: old, table: {table}, time: {column}, {rule}}}]\n"


@dataclass(frozen=True)
class Sexton:
    binary: Path
    arguments: Sequence[str]  # added to every run
    name: str = "Sexton"

    def with_one_worker(self) -> "Sexton":
        arguments = [*self.arguments, "--workers", "1"]
        return replace(self, arguments=arguments, name=f"{self.name}, one worker")

    def forcing(self, plan: str) -> "Sexton":
        arguments = [*self.arguments, "--plan", plan]
        return replace(self, arguments=arguments, name=f"{self.name}, {plan}")

    def installed(self, config: str) -> Contender:
        """With Sexton's tables in place, so that it is free to sweep."""
        contender = self.contender(self.name, config)
        return replace(contender, prepare=lambda db: self.run(db, config, "install"))

    def contender(self, name: str, *configs: str) -> Contender:
        """Runs once for each config."""

        def run(db: Database) -> Work:
            passes = [self.run(db, config, "retain", *self.arguments) for config in configs]
            return Work(
                sum(each.delete_seconds for each in passes),
                sum(each.vacuum_seconds for each in passes),
                [seconds for each in passes for seconds in each.batch_seconds],
                max(each.peak_bytes for each in passes),
                plan=passes[-1].plan,
            )

        return Contender(name, run, config=configs[0])

    def redacting(self, config: str) -> Contender:
        return replace(self.contender(self.name, config), deletes=False, redacts=True)

    def by_link(self, cutoff_ms: int, settings: str = "") -> Contender:
        """On the workflows, with a link in the config in place of the foreign key."""
        config = policy("workflow_status", "completed_at", cutoff_ms) + LINK + settings
        return replace(self.contender(self.name, config), drops_foreign_key=True)

    def by_foreign_key(self, cutoff_ms: int, settings: str = "") -> Contender:
        config = policy("workflow_status", "completed_at", cutoff_ms) + settings
        return self.contender("Sexton, foreign key in force", config)

    def with_checks_off(self, cutoff_ms: int) -> Contender:
        """As `by_foreign_key`, for a role that may turn the key's checks off."""

        def prepare(db: Database) -> None:
            db.url = unchecked_url(db)

        name = "Sexton, foreign key in force, checks off"
        return replace(self.by_foreign_key(cutoff_ms), name=name, prepare=prepare)

    def run(self, db: Database, config: str, *arguments: object) -> Work:
        """One command, with `--yes`."""
        file, memory = db.server.folder / "sexton.yaml", db.server.folder / "peak-kilobytes"
        file.write_text(with_url(config, db.url))
        # A child of this process would report our own peak memory as its starting point.
        measured = ["time", "--format=%M", f"--output={memory}", str(self.binary)]
        command = [*measured, *map(str, arguments), "-c", str(file), "--yes", "--json"]
        environment = {"PATH": os.environ["PATH"]}
        start = time.perf_counter()
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode != 0:
            raise RuntimeError(f"Sexton exited with {done.returncode}:\n{done.stderr}")
        report = json.loads(done.stdout)
        vacuum, batches = report.get("vacuum_seconds", 0), report.get("batch_seconds", [])
        plan = report["policies"][0]["plan"] if arguments[0] == "retain" else ""
        return Work(seconds - vacuum, vacuum, batches, 1024 * int(memory.read_text()), plan=plan)


def with_url(config: str, url: str) -> str:
    return re.sub(r"(?m)^database: .*$", lambda _: f"database: {json.dumps(url)}", config)
