"""The API does what a receipt advises when it has found something: it erases again."""

import pytest

from api import Api, eventually, settings

pytestmark = pytest.mark.engines("sqlite", "postgres")

CONFIG = """
entities: {user: {table: users}}
tables: {orders: {archive: {table: history, on_erase: remove}}}
links: [{from: orders(user_id), to: users}]
"""


def test_a_purge_of_a_purged_entity_searches_its_archives_again(db, sexton):
    db.execute("CREATE TABLE users (id INT PRIMARY KEY)")
    db.execute("CREATE TABLE orders (id INT PRIMARY KEY, user_id INT)")
    db.execute("CREATE TABLE history (id INT, user_id INT)")
    db.execute("INSERT INTO users VALUES (1), (2)")
    sexton.configure(db.url, CONFIG + settings())
    sexton.run("install", "--yes").expect(0)
    api = Api(sexton)

    def purge():
        return api.post("/v1/deletions", entity="user", ids=[1], purge=True).expect(202).json

    purge()
    eventually(lambda: api.state(1) == "purged")
    db.execute("INSERT INTO history VALUES (10, 1), (20, 2)")
    api.get("/v1/entity/receipt", entity="user", id=1).expect(409, "still belong to it")

    api.post("/v1/pause").expect(200)
    assert purge()["warnings"] == ["the archives were not searched again: paused"]
    api.post("/v1/resume").expect(200)
    assert purge()["warnings"] == []
    assert db.query("SELECT id FROM history") == [(20,)]
