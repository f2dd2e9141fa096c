"""The agent keeps its plan from one pass to the next, until something outdates it."""

import itertools

import pytest

from watching import log_of

CONFIG = """\
agent: {poll: 50ms}
entities: {user: {table: users, grace: 0s}}
links: [{from: posts(user_id), to: users}]
"""


class Site:
    """Ten users with a post each, and a running agent."""

    def __init__(self, db, sexton):
        self.db = db
        db.execute("CREATE TABLE users (id INT PRIMARY KEY)")
        db.execute("CREATE TABLE posts (id INT PRIMARY KEY, user_id INT)")
        for each in range(1, 11):
            db.execute(f"INSERT INTO users VALUES ({each})")
            db.execute(f"INSERT INTO posts VALUES ({each}, {each})")
        sexton.configure(db.url, CONFIG)
        sexton.run("install", "--yes").expect(0)
        self.log = log_of(sexton.start("agent", "--verbose"))
        self.users = itertools.count(1)

    def ask(self):
        self.db.execute(
            "INSERT INTO sexton_request (entity_type, entity_id)"
            f" VALUES ('user', '{next(self.users)}')"
        )

    def erase(self):
        """Has the next user purged, and returns how many plans the agent has made so far."""
        self.ask()
        self.log.expect("1 purged")
        return self.log.text.count("making a new plan")


def test_one_plan_serves_until_the_catalog_or_the_holds_change(db, sexton):
    site = Site(db, sexton)
    assert [site.erase() for _ in range(3)] == [1, 1, 1]

    # Neither of these is a foreign key or a trigger, which are all that the fence looks at.
    db.execute("ALTER TABLE posts ADD COLUMN title VARCHAR(20)")
    assert site.erase() == 2
    db.execute("CREATE INDEX by_user ON posts (user_id)")
    assert site.erase() == 3

    sexton.run("hold", "add", "user", 10, "--reason", "dispute").expect(0)
    assert [site.erase() for _ in range(2)] == [4, 4]
    sexton.run("hold", "release", "user", 10).expect(0)
    assert site.erase() == 5
    assert db.query("SELECT id FROM posts ORDER BY id") == [(9,), (10,)]


@pytest.mark.engines("postgres")
def test_a_kept_plan_does_not_purge_past_new_row_security(db, sexton):
    site = Site(db, sexton)
    site.erase()
    db.execute("ALTER TABLE posts ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    site.ask()
    site.log.expect("row.* security")
    assert db.value("SELECT count(*) FROM users") == 9
