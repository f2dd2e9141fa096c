"""A running agent under drift: what it mends, what it goes on with, and what it shows."""

import pytest

from api import Api, eventually, settings
from forum import Forum

BADGES = (
    "CREATE TABLE badges (id INT PRIMARY KEY, user_id INT,"
    " FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE)"
)
DRIFT = 'sexton_drift{service="default"} '


def test_an_idle_agent_mends_a_new_foreign_key(db, sexton):
    Forum(db, sexton, settings())
    api = Api(sexton)
    api.log.expect("active")
    db.execute(BADGES)
    api.log.expect("mended the guards")
    assert db.value("SELECT count(*) FROM sexton_audit WHERE action = 'mended'") == 1
    api.post("/v1/deletions", entity="user", ids=[1]).expect(202)
    with pytest.raises(Exception, match="sexton:"):
        db.execute("INSERT INTO badges VALUES (1, 1)")
    api.get("/readyz").expect(200)


@pytest.mark.engines("postgres")
def test_without_the_right_to_mend_it_erases_and_alerts(db, sexton):
    forum = Forum(db, sexton, settings(), grace="0s")
    owner = db.value("SELECT current_user")
    with db.admin() as admin:
        admin.execute(BADGES)
        admin.execute("INSERT INTO badges VALUES (1, 1), (2, 2)")
        admin.execute(f"GRANT SELECT, UPDATE, DELETE ON badges TO {owner}")
    api = Api(sexton)
    api.log.expect("permission denied|must be owner")
    forum.ask(1)
    eventually(lambda: api.state(1) == "purged")
    assert db.query("SELECT id FROM badges") == [(2,)]
    api.get("/readyz").expect(503)
    assert DRIFT + "1" in api.get("/metrics").text


@pytest.mark.engines("postgres")
def test_mending_gives_way_to_a_long_transaction(db, sexton):
    Forum(db, sexton)
    db.execute(BADGES)
    with db.connect() as other:
        other.execute("BEGIN")
        other.execute("INSERT INTO badges VALUES (2, 2)")
        assert "keeps a table locked" in sexton.run("agent", "--once").expect(0).stderr
        other.execute("COMMIT")
    assert "mended" in sexton.run("agent", "--once").expect(0).stderr


@pytest.mark.engines("sqlite")
def test_an_agent_with_an_older_config_still_takes_requests_and_restores(db, sexton):
    forum = Forum(db, sexton, settings())
    api = Api(sexton)
    api.log.expect("active")
    db.execute("CREATE TABLE likes (id INT PRIMARY KEY, user_id INT)")
    file = sexton.folder / "sexton.yaml"
    file.write_text(
        file.read_text().replace("links:\n", "links:\n  - {from: likes(user_id), to: users}\n")
    )
    sexton.run("install", "--yes").expect(0)
    api.log.expect("the config has drifted")
    api.get("/readyz").expect(503)
    assert DRIFT + "0" not in api.get("/metrics").expect(200).text
    api.post("/v1/deletions", entity="user", ids=[1]).expect(202)
    forum.ask(2)
    eventually(lambda: db.value("SELECT count(*) FROM sexton_tombstone") == 2)
    api.post("/v1/deletions/restore", entity="user", ids=[1]).expect(200)
    assert db.value("SELECT count(*) FROM sexton_audit WHERE action = 'mended'") == 0


@pytest.mark.engines("sqlite")
def test_nothing_is_mended_while_the_guards_are_off(db, sexton):
    Forum(db, sexton)
    sexton.run("guards", "off", "--yes").expect(0)
    db.execute(BADGES)
    sexton.run("agent", "--once").expect(0)
    triggers = "SELECT count(*) FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 'badges'"
    assert db.value(triggers) == 0
