"""Long lists of claims are released by statements of their own."""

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
