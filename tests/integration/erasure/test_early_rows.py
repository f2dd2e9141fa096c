"""`at: request` and `capture: mark`, with other services, targets and crashes."""

import pytest

from blog import Blog, heard, hook
from fleet import Fleet
from servers.receiver import Receiver
from stepping import SteppedRun, stopped_at_each

USERS = """
entities: {user: {table: users, capture: mark}}
tables: {users: {mark: {column: active, live: 1, deleted: 0}}}
"""
SHOP = """
tables: {orders: {mark: gone}}
links: [{from: orders(user_id), entity: user}, {from: carts(user_id), entity: user, at: request}]
"""


def test_a_soft_delete_and_its_undoing_reach_a_subscriber(fleet: Fleet):
    users = fleet.add(
        "users",
        USERS,
        [
            "CREATE TABLE users (id INT PRIMARY KEY, active INT)",
            "INSERT INTO users VALUES (1, 1), (2, 1)",
        ],
    )
    shop = fleet.add(
        "shop",
        SHOP,
        [
            "CREATE TABLE orders (id INT PRIMARY KEY, user_id INT, gone INT)",
            "CREATE TABLE carts (id INT PRIMARY KEY, user_id INT)",
            "INSERT INTO orders VALUES (10, 1, 0), (20, 2, 0)",
            "INSERT INTO carts VALUES (10, 1), (20, 2)",
        ],
    )
    fleet.settle()
    users.db.execute("UPDATE users SET active = 0")
    fleet.settle()
    assert (shop.ids("orders", "gone = 1"), shop.ids("carts")) == ([10, 20], [])
    assert shop.run("status", "user", 1).json["hidden"]

    users.db.execute("UPDATE users SET active = 1 WHERE id = 1")
    users.run("agent", "--once")
    assert "1 row of carts went" in shop.sexton.run("agent", "--once").expect(0).stderr
    assert shop.ids("orders", "gone = 1") == [20]

    users.run("erase", "user", 2, "--purge")
    fleet.settle()
    assert (users.ids("users"), shop.ids("orders")) == ([1], [10])
    assert shop.run("receipt", "user", 2).json["tables"]["carts"]["deleted"] == 1


@pytest.mark.engines("sqlite")
def test_a_target_gets_the_purge_of_such_a_row_at_once(db, sexton):
    with Receiver() as receiver:
        blog = Blog(db, sexton, hook(receiver, "likes", "table: likes, from: purge"))
        file = sexton.folder / "sexton.yaml"
        file.write_text(file.read_text().replace("to: posts}", "to: posts, at: request}"))
        blog.run("install")
        blog.run("erase", "user", 1)
        assert heard(receiver) == ["Purged likes 10 x"]
        blog.run("restore", "user", 1)
        assert heard(receiver) == []


@pytest.mark.engines("sqlite")
def test_after_a_kill_each_row_goes_and_is_counted_once(db, sexton, faulty):
    db.execute("CREATE TABLE users (id INT PRIMARY KEY)")
    db.execute("CREATE TABLE tokens (id INT PRIMARY KEY, user_id INT)")
    sexton.configure(
        db.url,
        "entities: {user: {table: users}}\nbatch: {size: 1}\n"
        "links: [{from: tokens(user_id), to: users, at: request}]",
    )
    sexton.run("install", "--yes").expect(0)
    users = []

    def start():
        user = len(users) + 1
        users.append(user)
        db.execute(f"INSERT INTO users VALUES ({user})")
        db.execute(f"INSERT INTO tokens VALUES ({user}0, {user}), ({user}1, {user})")
        return SteppedRun(faulty, "user", user, command="erase")

    for run in stopped_at_each(lambda step: step.kind == "committed", start):
        run.kill()
        sexton.run("purge", "--yes").expect(0)
        assert db.query("SELECT id FROM tokens") == []
        assert "2 rows of tokens" in sexton.run("restore", "user", users[-1], "--yes").stderr
