"""Random sequences of erase, restore, purge, hold, move and export, beside a model in memory.

Some seeds keep an erased user's row, and some give users and posts files, which rows may share.
"""

import json
import random
from collections import Counter

import pytest

from random_cases import embedded, seeds
from servers import DatabaseError

# A table, its column, what that refers to, and the link's action.
LINKS = [
    ("users", "image_id", "images", "collect"),
    ("posts", "user_id", "users", "delete"),
    ("posts", "image_id", "images", "collect"),
    ("posts", "editor_id", "users", "nullify"),
    ("notes", "post_id", "posts", "delete"),
    ("notes", "user_id", "users", "delete"),
    ("notes", "parent_id", "notes", "delete"),
    ("notes", "quoted_id", "posts", "restrict"),
    ("bills", "user_id", "users", "redact"),
]
SIZES = {"images": 4, "users": 6, "posts": 12, "notes": 20, "bills": 5}

# In a third of the seeds, IDs are inside other values, and two more tables have lists of them.
EMBEDDINGS = {
    "image_id": embedded.PREFIX,
    "editor_id": embedded.PATH,
    "post_id": embedded.PATH,
    "parent_id": embedded.PREFIX,
    "quoted_id": embedded.PATH,
    "ids": embedded.LIST,
}
LIST_LINKS = [("chats", "ids", "users", "remove"), ("digests", "ids", "posts", "delete")]
LIST_SIZES = {"chats": 5, "digests": 6}

FILLED = {"user_id": 0.8, "post_id": 0.7, "quoted_id": 0.07}
ENTITIES = {"user": "users", "post": "posts"}
MARKED = ("users", "posts", "notes")
ACTIONS = {"collect": "keep, collect: true", "redact": "redact, set: {gone: 7}"}
REDACT = ', redact: {image_id: null, file: {template: "gone-{id}"}}'
FILED = ("users", "posts")
STEPS = 14


def listed(value):
    return value if isinstance(value, list) else [] if value is None else [value]


def parsed(row):
    """Engines differ in how they space JSON."""
    return tuple(json.loads(v) if isinstance(v, str) and v[0] in "[{" else v for v in row)


class Model:
    def __init__(self, chance, embeds, keeps_users):
        self.embeddings = EMBEDDINGS if embeds else {}
        self.links = LINKS + LIST_LINKS if embeds else LINKS
        self.sizes = SIZES | LIST_SIZES if embeds else SIZES
        self.marked = (*MARKED, "digests") if embeds else MARKED
        self.rows = {
            (table, n): {"gone": int(chance.random() < 0.15)}
            for table, size in self.sizes.items()
            for n in range(size)
        }
        for (table, _), row in self.rows.items():
            for column, to in [(c, to) for t, c, to, _ in self.links if t == table]:
                if table in LIST_SIZES:
                    row[column] = chance.choices(range(SIZES[to]), k=chance.randrange(4))
                    continue
                filled = chance.random() < FILLED.get(column, 0.35)
                row[column] = chance.randrange(SIZES[to]) if filled else None
        for (table, n), row in self.rows.items():
            row["file"] = f"{n + 7 if table == 'users' else n % 9}.png"
        self.keeps_users, self.kept = keeps_users, {}
        self.pending, self.purged, self.held = set(), set(), set()

    def references(self, action):
        for (table, n), row in self.rows.items():
            for column, to in [(c, to) for t, c, to, a in self.links if t == table and a == action]:
                for key in listed(row[column]):
                    yield (table, n), column, (to, key)

    def tree(self, roots):
        rows = set(roots)
        while more := {row for row, _, to in self.references("delete") if to in rows} - rows:
            rows |= more
        return rows & self.rows.keys()

    def shared(self, rows):
        return {to for row, _, to in self.references("collect") if row in rows}

    def doomed(self, root):
        rows = self.tree([root])
        return rows | (self.shared(rows) - self.shared(self.rows.keys() - rows))

    def exported(self, user):
        """Each row goes to whoever its best group of columns that are set leads to."""
        ranks = {
            "posts": [["user_id"], ["editor_id"]],
            "notes": [["user_id"], ["post_id", "parent_id"], ["quoted_id"]],
            "bills": [["user_id"]],
        }
        parents = {(table, column): to for table, column, to, _ in LINKS}
        owners = {}
        for (table, n), row in self.rows.items():
            groups = [[c for c in group if row[c] is not None] for group in ranks.get(table, [])]
            owners[table, n] = {(parents[table, c], row[c]) for c in next(filter(None, groups), [])}
        rows = {user}
        while more := {row for row, named in owners.items() if named & rows} - rows:
            rows |= more
        lists = [*self.references("remove"), *self.references("delete")]
        rows |= {row for row, _, to in lists if row[0] in LIST_SIZES and to in rows}
        return rows | (self.shared(rows) - self.shared(self.rows.keys() - rows))

    def is_blocked(self, root):
        rows = self.tree([root])
        restricted = (to in rows and row not in rows for row, _, to in self.references("restrict"))
        return any(restricted) or bool(rows & self.tree(self.held))

    def purge(self, root):
        doomed, changes = self.doomed(root), Counter()
        for action, kind in [("nullify", "nullified"), ("redact", "redacted")]:
            for row, column, to in list(self.references(action)):
                if to in doomed and row not in doomed:
                    self.rows[row].update({column: None} if action == "nullify" else {"gone": 7})
                    changes[row[0], kind] += 1
        chats = [(row, to[1]) for row, _, to in self.references("remove") if to in doomed]
        for row, user in chats:
            self.rows[row]["ids"].remove(user)
        changes.update((table, "nullified") for table, _ in dict(chats))
        for row in doomed:
            del self.rows[row]
            if self.keeps_users and row[0] == "users":
                self.kept[row] = {"gone": 1, "image_id": None, "file": f"gone-{row[1]}"}
            changes[row[0], "redacted" if row in self.kept else "deleted"] += 1
        self.pending.discard(root)
        self.purged |= doomed
        return dict(changes)

    def stored(self, row):
        if "ids" in row:
            return {**row, "ids": json.dumps([*embedded.DECOYS, *row["ids"]])}
        return embedded.stored(self.embeddings, row)

    def expected(self, table):
        hidden = self.tree(self.pending) if table in self.marked else set()
        return [
            (n, *self.stored({**row, "gone": 1} if (table, n) in hidden else row).values())
            for (name, n), row in sorted((self.rows | self.kept).items())
            if name == table
        ]

    def files(self):
        return {row["file"] for (table, _), row in self.rows.items() if table in FILED}


class Play:
    def __init__(self, db, sexton, seed):
        self.db, self.sexton, self.chance = db, sexton, random.Random(seed)
        self.model = model = Model(self.chance, embeds=seed % 3 == 2, keeps_users=seed % 5 < 2)
        for table in model.sizes:
            names = ["gone", *(column for name, column, *_ in model.links if name == table)]
            columns = [f"{c} {embedded.TYPE if c in model.embeddings else 'INT'}" for c in names]
            columns.append("file VARCHAR(20)")
            db.execute(f"CREATE TABLE {table} (id INT PRIMARY KEY, {', '.join(columns)})")
            places = ", ".join(["%s"] * (1 + len(columns)))
            db.execute_many(f"INSERT INTO {table} VALUES ({places})", self.model.expected(table))
        links = [
            f"{{from: {t}({c}), to: {to}, on_delete: {ACTIONS.get(a, a)},"
            f" {model.embeddings.get(c, '')}}}"
            for t, c, to, a in model.links
        ]
        # Holds are looked for within the same ceiling, so only a run in pieces goes without them.
        self.in_pieces = seed % 2 == 0
        tables = [f"{table}: {{mark: gone, live_view: true}}" for table in model.marked]
        ceiling = 7 if self.in_pieces else 1000
        redact = REDACT if self.model.keeps_users else ""
        self.uploads = sexton.folder / "uploads"
        targets = self.add_files() if seed % 4 < 2 else ""
        sexton.configure(
            db.url,
            f"entities: {{user: {{table: users{redact}}}, post: {{table: posts}}}}\n{targets}"
            f"links: [{', '.join(links)}]\ntables: {{{', '.join(tables)}}}\n"
            f"batch: {{max_tree: {ceiling}, size: {self.chance.randint(1, 4)}}}",
        )
        self.run("install").expect(0)

    def add_files(self):
        """Returns the config of their targets."""
        self.uploads.mkdir()
        for name in self.model.files():
            (self.uploads / name).touch()
        targets = [f'{{name: {t}, table: {t}, folder: uploads, keys: ["{{file}}"]}}' for t in FILED]
        return f"targets: [{', '.join(targets)}]\n"

    def run(self, *arguments):
        print("sexton", *arguments)
        return self.sexton.run(*arguments, "--yes", "--json")

    def pick(self, rows):
        """An entity's row, and its name on the command line."""
        choices = sorted(
            (kind, n) for kind, table in ENTITIES.items() for t, n in rows if t == table
        )
        if not choices:
            return None, ()
        kind, n = self.chance.choice(choices)
        return (ENTITIES[kind], n), (kind, n)

    def erase(self):
        root, name = self.pick(self.model.rows)
        blocked = self.model.is_blocked(root)
        self.run("erase", *name).expect(3 if blocked else 0)
        if not blocked:
            self.model.pending.add(root)

    def purge(self):
        root, name = self.pick(
            self.chance.choice([self.model.pending & self.model.rows.keys(), set()])
            or self.model.rows
        )
        code = 3 if self.model.is_blocked(root) else 0
        dry = self.run("erase", *name, "--purge", "--dry-run").expect(code)
        real = self.run("erase", *name, "--purge").expect(code)
        if code == 0:
            assert dry.changes == real.changes == self.model.purge(root)
            assert self.run("receipt", *name).expect(0).changes == real.changes

    def restore(self):
        root, name = self.pick(self.model.pending)
        if root:
            self.run("restore", *name).expect(3 if root in self.model.purged else 0)
            if root not in self.model.purged:
                self.model.pending.remove(root)

    def hold(self):
        root, name = self.pick(self.model.rows)
        if not self.in_pieces:
            self.run("hold", "release" if root in self.model.held else "add", *name).expect(0)
            self.model.held ^= {root}

    def move(self):
        notes = [n for table, n in self.model.rows if table == "notes"]
        note, post = self.chance.choice(notes or [None]), self.chance.randrange(SIZES["posts"])
        if note is None or self.model.rows["notes", note]["post_id"] == post:
            return
        value = self.model.stored({"post_id": post})["post_id"]
        statement = f"UPDATE notes SET post_id = '{value}' WHERE id = {note}"
        print(statement)
        if ("posts", post) in self.model.tree(self.model.pending) | self.model.purged:
            with pytest.raises(DatabaseError, match="sexton:"):
                self.db.execute(statement)
        else:
            self.db.execute(statement)
            self.model.rows["notes", note]["post_id"] = post
            self.run("agent", "--once").expect(0)

    def export(self):
        root, name = self.pick(
            row for row in self.model.rows | self.model.kept if row[0] == "users"
        )
        tables = self.run("export", *name).expect(0).json["tables"]
        found = [(table, parsed(row.values())) for table in tables for row in tables[table]]
        own = self.model.exported(root)
        assert sorted(found, key=str) == sorted(
            (
                (t, parsed(row))
                for t in self.model.sizes
                for row in self.model.expected(t)
                if (t, row[0]) in own
            ),
            key=str,
        )

    def check(self):
        model = self.model
        hidden = model.tree(model.pending)
        for table in model.sizes:
            found = self.db.query(f"SELECT * FROM {table} ORDER BY id")
            assert list(map(parsed, found)) == list(map(parsed, model.expected(table)))
        for table in model.marked:
            live = {(table, n) for (n,) in self.db.query(f"SELECT id FROM {table}_live")}
            assert live == {row for row in model.rows.keys() - hidden if row[0] == table}
        deleted = [
            (ENTITIES[kind], int(n)) for kind, n in self.db.query("SELECT * FROM sexton_deleted")
        ]
        assert sorted(deleted) == sorted(
            row for row in hidden | model.purged if row[0] in ENTITIES.values()
        )
        if self.uploads.exists():
            assert {file.name for file in self.uploads.iterdir()} == model.files()


@pytest.mark.parametrize("seed", seeds())
def test_random_sequence(db, sexton, seed):
    play = Play(db, sexton, seed)
    steps = [play.erase, play.restore, play.purge, play.hold, play.move]
    for step in play.chance.choices(steps, [5, 3, 2, 1, 3], k=STEPS):
        if any(table == "users" for table, _ in play.model.rows):
            if play.chance.random() < 0.25:
                play.export()
            step()
            play.check()
    play.run("audit", "--verify").expect(0)
