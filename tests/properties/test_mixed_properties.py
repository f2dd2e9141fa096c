"""Random runs that mix every feature, beside a model in memory.

Retention by each plan, erasure, restore, holds, a pause, archives and marks act on one database, as
its owner or as a second role. Each table, view and archive is compared after each step.
"""

import gzip
import json
import random
from collections import Counter, defaultdict

import pytest

from random_cases import embedded, seeds
from servers import NetworkServer

OLD, NEW = "2020-01-01", "2025-06-01"
STEPS = 16

# A table, its column, and what that refers to. A bill is redacted; the other rows are deleted.
LINKS = [
    ("orders", "user_id", "users"),
    ("items", "order_id", "orders"),
    ("notes", "user_id", "users"),
    ("notes", "parent_id", "notes"),
    ("events", "user_id", "users"),
    ("logs", "job_id", "jobs"),
]
SIZES = {
    "users": 5,
    "orders": 9,
    "items": 12,
    "notes": 10,
    "events": 8,
    "bills": 4,
    "jobs": 4,
    "logs": 6,
}
POLICIES = ("users", "orders", "notes", "events", "jobs")
MARKED = ("users", "orders")
ARCHIVED = ("orders", "items")

# In a third of the seeds, these columns have their IDs inside other values.
EMBEDDINGS = {
    "orders": {"user_id": embedded.LIST},
    "items": {"order_id": embedded.PATH},
    "notes": {"user_id": embedded.PREFIX, "parent_id": embedded.LIST},
}

CONFIG = """
entities: {user: {table: users}}
tables:
  users: {mark: gone, live_view: true}
  orders: {mark: gone, live_view: true, archive: {dir: cold/, on_erase: %(on_erase)s}}
links: [%(links)s, {from: bills(user_id), to: users, on_delete: redact, set: {gone: 7}}]
retention: [%(policies)s, {name: scrub, table: notes, time: ts, before: 2025-01-01, set: {gone: 5}}]
batch: {size: %(size)d}
"""

PARTITIONS = {
    "postgres": [
        " PARTITION BY RANGE (ts)",
        "CREATE TABLE events_old PARTITION OF events FOR VALUES FROM (MINVALUE) TO ('2021-01-01')",
        "CREATE TABLE events_new PARTITION OF events FOR VALUES FROM ('2021-01-01') TO (MAXVALUE)",
    ],
    "mysql": [
        " PARTITION BY RANGE COLUMNS (ts) (PARTITION old VALUES LESS THAN ('2021-01-01'),"
        " PARTITION new VALUES LESS THAN (MAXVALUE))"
    ],
    "sqlite": [""],
}


def parents_of(table):
    bill = [("user_id", "users")] if table == "bills" else []
    return [(column, to) for name, column, to in LINKS if name == table] + bill


class Model:
    def __init__(self, chance):
        self.rows = {}
        for table, size in SIZES.items():
            for n in range(size):
                row = {"gone": int(chance.random() < 0.1)}
                row["ts"] = OLD if chance.random() < 0.8 else NEW
                for column, to in parents_of(table):
                    is_filled = chance.random() < (0.5 if to == table else 0.9)
                    row[column] = chance.randrange(SIZES[to]) if is_filled else None
                self.rows[table, n] = row
        self.pending, self.purged, self.held = set(), set(), set()
        self.archived = {}

    def tree(self, roots, rows=None):
        rows = self.rows if rows is None else rows
        found = set(roots)
        while (
            more := {
                (table, n)
                for (table, n), row in rows.items()
                for name, column, to in LINKS
                if name == table and (to, row[column]) in found
            }
            - found
        ):
            found |= more
        return found & rows.keys()

    def shown(self, table):
        hidden = self.tree(self.pending) if table in MARKED else set()
        return {
            n: {**row, "gone": 1} if (name, n) in hidden else row
            for (name, n), row in self.rows.items()
            if name == table
        }

    def remove(self, doomed, archives):
        changes = Counter()
        for n, bill in self.shown("bills").items():
            if ("users", bill["user_id"]) in doomed and ("bills", n) not in doomed:
                bill["gone"] = 7
                changes["bills", "redacted"] += 1
        for row in doomed:
            if archives and row[0] in ARCHIVED:
                self.archived[row] = self.rows[row]
            del self.rows[row]
            changes[row[0], "deleted"] += 1
        return dict(changes)

    def retain(self, table, only_marked):
        """Returns the changes, and how many roots are blocked."""
        shielded = self.tree(self.held | self.pending)
        young = {row for row in self.rows if row[0] in POLICIES and self.rows[row]["ts"] == NEW}
        trees = [
            self.tree([(table, n)])
            for n, row in self.shown(table).items()
            if row["ts"] == OLD and (row["gone"] == 1 or not only_marked)
        ]
        free = [tree for tree in trees if not tree & (shielded | young)]
        return self.remove(set().union(*free), archives=True), len(trees) - len(free)

    def scrub(self):
        """Returns the same as `retain`, for the policy that redacts."""
        due = {
            ("notes", n)
            for n, row in self.shown("notes").items()
            if row["ts"] == OLD and row["gone"] != 5
        }
        free = due - self.tree(self.held | self.pending)
        for row in free:
            self.rows[row]["gone"] = 5
        return {("notes", "redacted"): len(free)} if free else {}, len(due - free)

    def is_held(self, user):
        return bool(self.tree([user]) & self.tree(self.held))

    def purge(self, user, keeps):
        if not keeps:
            for row in self.tree([user], {**self.archived, **self.rows}):
                self.archived.pop(row, None)
        self.pending.discard(user)
        self.purged.add(user)
        return self.remove(self.tree([user]), archives=keeps)

    def restore_archive(self):
        erased = self.tree(self.pending | self.purged, {**self.archived, **self.rows})
        self.rows |= {row: dict(v) for row, v in self.archived.items() if row not in erased}


class Play:
    def __init__(self, db, sexton, seed):
        self.db, self.sexton, self.chance = db, sexton, random.Random(seed)
        self.model = Model(self.chance)
        self.keeps = seed % 2 == 0
        self.embeddings = defaultdict(dict, EMBEDDINGS if seed % 3 == 2 else {})
        self.create_tables()
        policies = [
            f"{{name: {t}, table: {t}, time: ts, before: 2025-01-01, ids_reused: false}}"
            for t in POLICIES
        ]
        settings = {
            "on_erase": "keep" if self.keeps else "remove",
            "links": ", ".join(
                f"{{from: {t}({c}), to: {to}, {self.embeddings[t].get(c, '')}}}"
                for t, c, to in LINKS
            ),
            "policies": ", ".join(policies),
            "size": self.chance.randint(1, 4),
        }
        sexton.configure(db.url, CONFIG % settings)
        (sexton.folder / "empty.yaml").write_text("version: 1\n")
        self.run("install").expect(0)
        self.urls = [db.url, *self.second_role()]

    def stored(self, table):
        shown = self.model.shown(table)
        return {n: embedded.stored(self.embeddings[table], row) for n, row in shown.items()}

    def create_tables(self):
        for table in SIZES:
            columns = "".join(
                f", {column} {embedded.TYPE if column in self.embeddings[table] else 'INT'}"
                for column, _ in parents_of(table)
            )
            key, ending, more = "id", "", []
            if table == "events":
                key, (ending, *more) = "id, ts", PARTITIONS[self.db.server.family]
            create = f"CREATE TABLE {table} (id INT, gone INT NOT NULL, ts DATE NOT NULL{columns}"
            for statement in [f"{create}, PRIMARY KEY ({key})){ending}", *more]:
                self.db.execute(statement)
            rows = [(n, *row.values()) for n, row in self.stored(table).items()]
            places = ", ".join(["%s"] * len(rows[0]))
            self.db.execute_many(f"INSERT INTO {table} VALUES ({places})", rows)

    def second_role(self):
        """It owns nothing, and on PostgreSQL has another default schema."""
        if not isinstance(self.db.server, NetworkServer):
            return []
        role = self.db.server.create_role()
        with self.db.admin() as admin:
            if self.db.server.family == "postgres":
                admin.execute(f"CREATE SCHEMA AUTHORIZATION {role.user}")
                admin.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role.user}")
            else:
                admin.execute(f"GRANT SELECT, TRIGGER ON {self.db.name}.* TO {role.user}")
            for table in SIZES:
                admin.execute(f"GRANT UPDATE, DELETE ON {table} TO {role.user}")
            admin.execute(f"GRANT INSERT, DELETE ON sexton_sweep TO {role.user}")
        return [self.db.url_for(role)]

    def run(self, *arguments):
        print("sexton", *arguments)
        return self.sexton.run(*arguments, "--yes", "--json")

    def pick(self, rows):
        choices = sorted(row for row in rows if row[0] == "users")
        return self.chance.choice(choices) if choices else None

    def retain(self):
        table, url = self.chance.choice(POLICIES), self.chance.choice(self.urls)
        only_marked = table in MARKED and self.chance.random() < 0.4
        plans = ["atomic", "sweep"] if table == "jobs" else ["atomic"]
        if table == "events" and self.db.server.family != "sqlite":
            plans, url = ["atomic", "partition", "partition"], self.db.url
        if (
            table in ("notes", "jobs")
            and self.db.server.family == "postgres"
            and url == self.db.url
            and not self.embeddings[table]
        ):
            plans += ["rewrite", "rewrite"]
        arguments = ["retain", "--db", url, table, "--plan", self.chance.choice(plans)]
        if only_marked:
            # With no config of its own, it has only what is installed to go by.
            arguments[3:] = ["-c", "empty.yaml", "--table", table, "--time", "ts"]
            arguments += ["--before", "2025-01-01", "--where", "gone = 1"]
        expected = self.model.retain(table, only_marked)
        for done in [self.run(*arguments, "--dry-run"), self.run(*arguments)]:
            changes = {(t.split(".")[-1], kind): n for (t, kind), n in done.changes.items()}
            assert (changes, done.expect(0).json["blocked"]) == expected

    def scrub(self):
        expected = self.model.scrub()
        for done in [self.run("retain", "scrub", "--dry-run"), self.run("retain", "scrub")]:
            assert (done.changes, done.expect(0).json["blocked"]) == expected

    def retain_while_paused(self):
        self.run("pause").expect(0)
        self.run("retain", "--db", self.chance.choice(self.urls)).expect(0)
        self.run("resume").expect(0)

    def erase(self):
        if user := self.pick(self.model.rows):
            is_held = self.model.is_held(user)
            self.run("erase", "user", user[1]).expect(3 if is_held else 0)
            if not is_held:
                self.model.pending.add(user)

    def purge(self):
        if user := self.pick(self.model.pending or self.model.rows):
            is_held = self.model.is_held(user)
            done = self.run("erase", "user", user[1], "--purge").expect(3 if is_held else 0)
            if not is_held:
                assert done.changes == self.model.purge(user, self.keeps)
                self.run("receipt", "user", user[1]).expect(0)

    def restore(self):
        if user := self.pick(self.model.pending):
            self.run("restore", "user", user[1]).expect(0)
            self.model.pending.remove(user)

    def hold(self):
        if user := self.pick(self.model.rows):
            verb = "release" if user in self.model.held else "add"
            self.run("hold", verb, "user", user[1]).expect(0)
            self.model.held ^= {user}

    def age(self):
        living = self.model.rows.keys() - self.model.tree(self.model.pending)
        young = sorted(row for row in living if self.model.rows[row]["ts"] == NEW)
        for table, n in young[:: self.chance.randint(1, 3)]:
            if table != "events":
                self.db.execute(f"UPDATE {table} SET ts = '{OLD}' WHERE id = {n}")
                self.model.rows[table, n]["ts"] = OLD

    def restore_archive(self):
        if self.model.archived:
            self.run("archive", "restore", "cold").expect(0)
            self.model.restore_archive()

    def archived_rows(self):
        lines = [
            json.loads(line)
            for file in self.sexton.folder.glob("cold/*/*.jsonl.gz")
            for line in gzip.decompress(file.read_bytes()).splitlines()
        ]
        return {(line["table"].split(".")[-1], line["row"]["id"]) for line in lines}

    def check(self):
        model = self.model
        for table in SIZES:
            found = {
                n: [str(v) for v in row] for n, *row in self.db.query(f"SELECT * FROM {table}")
            }
            assert found == {n: list(map(str, r.values())) for n, r in self.stored(table).items()}
        for table in MARKED:
            live = {(table, n) for (n,) in self.db.query(f"SELECT id FROM {table}_live")}
            hidden = model.tree(model.pending)
            assert live == {row for row in model.rows.keys() - hidden if row[0] == table}
        assert self.archived_rows() == model.archived.keys()


@pytest.mark.parametrize("seed", seeds())
def test_random_mixture(db, sexton, seed):
    play = Play(db, sexton, seed)
    weights = {
        play.retain: 8,
        play.scrub: 2,
        play.retain_while_paused: 1,
        play.erase: 3,
        play.purge: 2,
        play.restore: 2,
        play.hold: 2,
        play.age: 1,
        play.restore_archive: 2,
    }
    for step in play.chance.choices(list(weights), list(weights.values()), k=STEPS):
        step()
        play.check()
    play.run("audit", "--verify").expect(0)
