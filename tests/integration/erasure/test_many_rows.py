"""Erasures of more rows than fit in one list of keys, or in memory."""

import pytest


@pytest.mark.parametrize("starts", [("a", "B", "_", "~", "9"), ("é", "Z", "€", "a b", "a")])
def test_a_restore_releases_every_claim_however_its_keys_sort(db, sexton, starts):
    db.execute("CREATE TABLE users (id INT PRIMARY KEY)")
    db.execute("CREATE TABLE docs (name VARCHAR(20) PRIMARY KEY, user_id INT, gone TIMESTAMP NULL)")
    db.execute("INSERT INTO users VALUES (1), (2)")
    rows = [f"('{start}{number}', {1 + number % 2})" for start in starts for number in range(60)]
    db.execute(f"INSERT INTO docs (name, user_id) VALUES {', '.join(rows)}")
    sexton.configure(
        db.url,
        "entities: {user: {table: users}}\n"
        "links: [{from: docs(user_id), to: users}]\n"
        "tables: {docs: {mark: gone}}",
    )
    sexton.run("install", "--yes").expect(0)
    sexton.run("erase", "user", 1, 2, "--yes").expect(0)
    sexton.run("restore", "user", 1, "--yes").expect(0)
    marked = "SELECT user_id, count(*) FROM docs WHERE gone IS NOT NULL GROUP BY user_id"
    assert db.query(marked) == [(2, 150)]
    assert db.value("SELECT count(*) FROM sexton_claim") == 151


@pytest.mark.engines("sqlite", "postgres")
def test_leaves_do_not_count_as_rows_that_a_purge_holds_in_memory(db, sexton):
    db.execute("CREATE TABLE users (id INT PRIMARY KEY)")
    db.execute("INSERT INTO users VALUES (1), (2), (3)")
    db.execute("CREATE TABLE digit (n INT)")
    db.execute(f"INSERT INTO digit VALUES {', '.join(f'({n})' for n in range(250))}")
    db.execute("CREATE TABLE likes (user_id INT, a INT, b INT, PRIMARY KEY (user_id, a, b))")
    db.execute("INSERT INTO likes SELECT id, a.n, b.n FROM users, digit a, digit b WHERE id < 3")
    db.execute("INSERT INTO likes VALUES (3, 0, 0)")
    sexton.configure(
        db.url, "entities: {user: {table: users}}\nlinks: [{from: likes(user_id), to: users}]"
    )
    sexton.run("install", "--yes").expect(0)
    result = sexton.run("erase", "user", 1, 2, "--purge", "--wait", "--yes", "--verbose").expect(0)
    assert "batch of 2 candidates: 125002 rows" in str(result)
    assert db.query("SELECT user_id FROM likes") == [(3,)]
