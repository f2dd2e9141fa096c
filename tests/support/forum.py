"""A small forum for the tests of erasure. User 1 is the one to erase, and user 2 stays."""

from program import Program
from servers import Database

TABLES = ("users", "posts", "comments", "tickets")

_SCHEMA = [
    "CREATE TABLE users (id INT PRIMARY KEY, name VARCHAR(20), gone INT NOT NULL)",
    "CREATE TABLE posts (id INT PRIMARY KEY, user_id INT, gone INT NOT NULL)",
    "CREATE TABLE comments (id INT PRIMARY KEY, post_id INT)",
    "CREATE TABLE tickets (id INT PRIMARY KEY, user_id INT)",
    "CREATE INDEX post_user ON posts (user_id)",
    "CREATE INDEX comment_post ON comments (post_id)",
    "CREATE INDEX ticket_user ON tickets (user_id)",
]
_ROWS = [
    "INSERT INTO users VALUES (1, 'a', 0), (2, 'b', 0)",
    "INSERT INTO posts VALUES (10, 1, 0), (11, 1, 0), (12, 1, 1), (20, 2, 0)",
    "INSERT INTO comments VALUES (100, 10), (101, 10), (110, 11), (200, 20)",
    "INSERT INTO tickets VALUES (1, 1), (2, 2)",
]
_CONFIG = """
entities: {user: {table: users, grace: GRACE}}
tables: {users: {mark: gone}, posts: {mark: gone}}
links:
  - {from: posts(user_id), to: users}
  - {from: comments(post_id), to: posts}
  - {from: tickets(user_id), to: users, on_delete: nullify}
"""

State = dict[str, list[tuple[object, ...]]]

ERASED: State = {
    "users": [(2, "b", 0)],
    "posts": [(20, 2, 0)],
    "comments": [(200, 20)],
    "tickets": [(1, None), (2, 2)],
}
ERASED_COUNTS = {
    ("users", "deleted"): 1,
    ("posts", "deleted"): 3,
    ("comments", "deleted"): 3,
    ("tickets", "nullified"): 1,
}

# Sends user 1 down the path for large trees.
IN_PIECES = "batch: {max_tree: 3}"


class Forum:
    def __init__(
        self, db: Database, sexton: Program, settings: str = "", grace: str = "7d"
    ) -> None:
        self.db = db
        self.sexton = sexton
        for statement in _SCHEMA + _ROWS:
            db.execute(statement)
        self.untouched = self.state()
        self.configure(settings, grace)
        sexton.run("install", "--yes").expect(0)

    def configure(self, settings: str = "", grace: str = "7d") -> None:
        self.sexton.configure(self.db.url, _CONFIG.replace("GRACE", grace) + settings)

    def reset(self) -> None:
        """Forgets every deletion, and puts the rows back."""
        for table in ("sexton_claim", "sexton_batch", "sexton_deletion", "sexton_request", *TABLES):
            self.db.execute(f"DELETE FROM {table}")
        for statement in _ROWS:
            self.db.execute(statement)

    def state(self) -> State:
        return {table: self.db.query(f"SELECT * FROM {table} ORDER BY id") for table in TABLES}

    def status(self, user: int = 1) -> str:
        return str(self.sexton.run("status", "user", user, "--json").expect(0).json["state"])

    def ask(self, user: int = 1) -> None:
        request = "INSERT INTO sexton_request (entity_type, entity_id) VALUES ('user', %s)"
        self.db.execute(request, [str(user)])
