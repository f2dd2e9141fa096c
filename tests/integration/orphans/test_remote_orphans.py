"""Orphans whose parents another service owns."""

import json
import os
import time
import uuid

import jsonschema
import pytest

from fleet import Fleet, event
from program import ROOT

SCHEMA = json.loads((ROOT / "docs/events.schema.json").read_text())
LINK = "links: [{from: sms(user_id), entity: user}]\n"
SMS = [
    "CREATE TABLE sms (id INT PRIMARY KEY, user_id VARCHAR(40))",
    "INSERT INTO sms VALUES (1, '1'), (2, '2'), (3, '2'), (4, ''), (8, '8'), (9, '9')",
]
sqlite_only = pytest.mark.engines("sqlite")


def marketing_in(fleet, more="", orphans=""):
    return fleet.add("marketing", f"{LINK}orphans: {{observe: 0s, {orphans}}}\n{more}", SMS)


def tasks(service):
    return [(each["status"], each["rows"]) for each in service.run("orphans", "list").json["tasks"]]


def approve(service):
    """Does not wait for an answer, since the owner's agent is not running."""
    return service.run("orphans", "approve", "--all", "--max-time", "1s").json


def test_the_owner_is_asked_for_the_scan_and_again_for_the_clean_up(fleet):
    users, marketing = fleet.users(), marketing_in(fleet)
    scan = marketing.run("orphans", "scan").json
    assert (scan["complete"], scan["links"][0]["found"]) == (False, None)
    fleet.settle(marketing)
    assert tasks(marketing) == []
    fleet.settle()
    assert tasks(marketing) == [("waiting", 2)]

    users.db.execute("INSERT INTO users VALUES (8)")
    waited = marketing.run("orphans", "approve", "--all", "--max-time", "1s")
    assert not waited.json["complete"]
    assert waited.stderr.count("paused: waiting") <= 1
    fleet.settle(marketing)
    assert marketing.ids("sms") == [1, 2, 3, 4, 8, 9]
    fleet.settle()
    assert marketing.ids("sms") == [1, 2, 3, 4, 8]
    for each in fleet.events():
        jsonschema.validate(each, SCHEMA)
    for each in fleet.services:
        assert each.db.value("SELECT count(*) FROM sexton_inquiry") == 0


@sqlite_only
def test_many_ids_cross_kafka_while_the_commands_wait(build, tmp_path, server, kafka):
    with Fleet(build / "sexton", tmp_path, server, kafka) as fleet:
        users, marketing = fleet.users(), fleet.add("marketing", LINK, SMS)
        marketing.configure(LINK + "orphans: {observe: 0s}")
        many = [(each, f"{each:036}") for each in range(100, 20_100)]
        marketing.db.execute("BEGIN")
        marketing.db.execute_many("INSERT INTO sms VALUES (%s, %s)", many)
        marketing.db.execute("COMMIT")
        users.db.execute("INSERT INTO users SELECT 200 + id FROM users")
        users.start_agent(quietly=True)
        assert marketing.run("orphans", "scan", "--wait").json["found"] == 20_000
        assert marketing.run("orphans", "approve", "--all", "--wait", "--force").json["complete"]
        assert marketing.ids("sms") == [1, 2, 3, 4, 201, 202]


@sqlite_only
def test_every_shard_must_miss_an_id(fleet):
    users = fleet.users()
    table = ["CREATE TABLE users (id INT PRIMARY KEY)", "INSERT INTO users VALUES (8)"]
    shard = fleet.add("users-2", "entities: {user: {table: users}}", table)
    fleet.settle()
    marketing = marketing_in(fleet)
    fleet.settle(marketing, users)
    assert tasks(marketing) == []
    fleet.settle(marketing, shard)
    assert tasks(marketing) == [("waiting", 1)]


@sqlite_only
def test_a_second_database_with_the_owners_name_gives_no_answer(fleet):
    users = fleet.users()
    fleet.settle()
    table = ["CREATE TABLE users (id INT PRIMARY KEY)", "INSERT INTO users VALUES (8)"]
    twin = fleet.add("twin", "entities: {user: {table: users}}", table)
    twin.edit("service: twin", "service: users")
    twin.run("install")
    marketing = marketing_in(fleet)
    fleet.settle(marketing)
    twin.run("agent", "--once", code=1)
    assert not any("missingIds" in each for each in fleet.events())
    fleet.settle(marketing, users)
    assert any("missingIds" in each for each in fleet.events())


@sqlite_only
def test_the_owner_calls_alive_what_is_held_or_spelt_otherwise(fleet):
    uid = "0a0b0c0d-0e0f-0a0b-0c0d-0e0f0a0b0c0d"
    table = [
        "CREATE TABLE users (id TEXT PRIMARY KEY, gone INT)",
        f"INSERT INTO users VALUES ('1', 0), ('2', 1), ('8', 1), ('{uid.upper()}', 0)",
    ]
    config = "entities: {user: {table: users}}\ntables: {users: {mark: gone}}"
    fleet.add("users", config, table).run("hold", "add", "user", 2)
    marketing = marketing_in(fleet)
    marketing.db.execute(f"INSERT INTO sms VALUES (10, '{uid}')")
    fleet.settle()
    (task,) = marketing.run("orphans", "list").json["tasks"]
    assert sorted(each["key"] for each in task["samples"]) == ["8", "9"]


@sqlite_only
def test_an_answer_of_another_than_the_listed_owner_counts_for_nothing(fleet):
    marketing = marketing_in(fleet, "entities: {user: {owner: accounts}}")
    fleet.settle()
    (question,) = (each for each in fleet.events() if "entityIds" in each)
    assert sorted(question["entityIds"]) == ["1", "2", "8", "9"]
    answer = {"questionEventId": question["eventId"], "missingIds": ["9", "77"]}
    fleet.send(event("EntityExistenceAnswered", None, "other", **answer))
    fleet.settle()
    assert tasks(marketing) == []
    fleet.send(event("EntityExistenceAnswered", None, "accounts", **answer, softDeletedIds=[8]))
    fleet.settle()
    (task,) = marketing.run("orphans", "list").json["tasks"]
    assert (task["rows"], task["soft_deleted"]) == (2, 1)


@sqlite_only
def test_silence_finds_only_what_a_tombstone_shows_and_clears_nothing(fleet):
    users, marketing = fleet.users(), marketing_in(fleet, "guards: false")
    fleet.settle()
    users.run("erase", "user", 1, "--purge")
    fleet.settle()
    marketing.db.execute("INSERT INTO sms VALUES (10, '1')")
    marketing.edit("observe: 0s", "observe: 0s, every: 100ms")
    (link,) = marketing.run("orphans", "scan").json["links"]
    counts = [link[each] for each in ("found", "tombstoned", "cleared", "unanswered", "complete")]
    assert counts == [3, 1, 0, 4, False]
    marketing.run("orphans", "approve", "--all")
    assert marketing.ids("sms") == [2, 3, 4, 8, 9]
    assert tasks(marketing) == [("waiting", 2)]


@sqlite_only
def test_a_pending_deletion_is_no_orphan_and_an_orphan_entity_is_announced(fleet):
    users, orders, shipping = fleet.users("grace: 7d"), fleet.orders(), fleet.shipping()
    users.db.execute("DELETE FROM users WHERE id = 2")
    users.run("erase", "user", 1)
    orders.edit("links:", "orphans: {observe: 0s}\nlinks:")
    fleet.settle()
    assert tasks(orders) == [("waiting", 1)]
    approve(orders)
    fleet.settle()
    assert (orders.ids("orders"), shipping.ids("parcels")) == ([10, 11, 12], [1, 2, 4])


@pytest.fixture
def marketing(db, sexton):
    """With no stream. Returns what names its owner of users."""
    for statement in SMS:
        db.execute(statement)

    def configure(owner):
        orphans = f"orphans: {{observe: 0s, owners: {{user: {json.dumps(owner)}}}}}"
        sexton.configure(db.url, LINK + orphans)
        sexton.run("install", "--yes").expect(0)

    return configure


def empty_config(sexton):
    (sexton.folder / "empty.yaml").write_text("version: 1")
    return "empty.yaml"


def scan(sexton, *arguments, code=0):
    return sexton.run("orphans", "scan", "--json", *arguments).expect(code).json


@pytest.mark.engines("sqlite", "postgres", "mariadb")
def test_an_owners_database_is_read(db, server, sexton, marketing):
    with server.create_database() as owner:
        owner.execute("CREATE TABLE people (id INT PRIMARY KEY, gone INT)")
        owner.execute("INSERT INTO people VALUES (1, 0), (2, 0), (8, 1)")
        marketing({"database": owner.url, "table": "people", "mark": "gone"})
        assert scan(sexton, "--dry-run")["found"] == 2
        assert scan(sexton)["links"][0]["soft_deleted"] == 1
        owner.execute("ALTER TABLE people RENAME TO folk")
        assert "people" in scan(sexton, code=1)["links"][0]["note"]
        sexton.run("orphans", "approve", "--all", "--yes").expect(2)
        owner.execute("ALTER TABLE folk RENAME TO people")
        owner.execute("UPDATE people SET gone = 0")
        done = sexton.run("orphans", "approve", "--all", "--yes", "--json").expect(0)
        assert done.changes == {("sms", "deleted"): 1}
        sexton.run("install", "--yes", "--db", owner.url, "-c", empty_config(sexton)).expect(0)
        assert "can be undone" in scan(sexton, code=1)["links"][0]["note"]


@sqlite_only
def test_a_list_ripens_a_finding_only_if_it_is_newer(db, sexton, marketing):
    file = sexton.folder / "users.csv"
    file.write_text("Export of users\n\nname;User ID\nann;1.0\nbob;002\n")
    os.utime(file, (0, time.time() - 3600))
    marketing({"ids": "users.csv", "column": "user_id"})
    first = scan(sexton)
    assert (first["found"], first["tasks"]) == (2, [])
    file.write_text("user_id\n1\n2\n8\n")
    os.utime(file, (0, time.time() + 1))
    assert [task["rows"] for task in scan(sexton)["tasks"]] == [1]
    os.utime(file, (0, time.time() - 25 * 3600))
    assert "over a day old" in sexton.run("orphans", "approve", "--all", "--yes").expect(3).stderr
    os.utime(file)
    sexton.run("orphans", "approve", "--all", "--yes").expect(0)
    assert db.query("SELECT id FROM sms WHERE id > 4") == [(8,)]


@sqlite_only
@pytest.mark.parametrize("declared", ["UUID", "BINARY(16)", "BLOB", ""])
def test_an_owner_that_keeps_its_ids_as_blobs_has_them(db, server, sexton, marketing, declared):
    kept, gone = uuid.UUID(int=0xABC), uuid.UUID(int=0xDEF)
    db.execute("DELETE FROM sms")
    db.execute(f"INSERT INTO sms VALUES (1, '{kept}'), (2, '{kept.hex}'), (3, '{gone}')")
    with server.create_database() as owner:
        owner.execute(f"CREATE TABLE people (id {declared} PRIMARY KEY)")
        owner.execute("INSERT INTO people VALUES (%s)", [kept.bytes])
        marketing({"database": owner.url, "table": "people"})
        assert [each["key"] for each in scan(sexton)["links"][0]["samples"]] == [str(gone)]


@sqlite_only
@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no ID"), ("1,ann\n2,bob\n", "several columns"), ("1\n1.23E+17\n", "lost digits")],
)
def test_a_list_in_doubt_finds_nothing(sexton, marketing, text, cause):
    (sexton.folder / "users.txt").write_text(text)
    marketing({"ids": "users.txt"})
    result = scan(sexton, code=1)
    assert (result["found"], cause in result["error"]["message"]) == (0, True)


@sqlite_only
def test_with_nobody_to_ask_the_link_is_not_called_clean(db, sexton, marketing):
    sexton.configure(db.url, LINK)
    assert "nobody to ask" in scan(sexton, "--dry-run", code=1)["error"]["message"]
