"""Actions that carry the version of what their caller saw, and filtered lists, on every engine."""

from api import Api, eventually, settings
from forum import Forum

USER_1 = {"entity": "user", "ids": [1]}


def test_a_version_outlives_the_agents_own_steps_and_no_other_change(db, sexton):
    forum = Forum(db, sexton, settings())
    api = Api(sexton)

    def version():
        return api.get("/v1/entity", entity="user", id=1).json["version"]

    active = version()
    api.post("/v1/pause").expect(200)
    db.execute("INSERT INTO sexton_request (entity_type, entity_id) VALUES ('user', '1')")
    requested = version()
    api.post("/v1/deletions", **USER_1, purge=True, version=active).expect(409, "has changed")
    api.post("/v1/holds", entity="user", id=1, version=active).expect(409, "has changed")
    api.post("/v1/resume", version=api.get("/v1/pause").json["version"]).expect(200)
    eventually(lambda: forum.state() != forum.untouched)
    api.post("/v1/deletions/restore", **USER_1, version=requested).expect(200)

    api.post("/v1/deletions", **USER_1, version=version()).expect(202)
    api.post("/v1/deletions/restore", **USER_1, version=requested).expect(409, "has changed")
    assert api.state(1) == "pending"


def test_a_search_takes_its_text_literally(db, sexton):
    Forum(db, sexton, settings())
    api = Api(sexton)
    api.post("/v1/deletions", **USER_1, reason='100% "Sure"').expect(202)
    api.post("/v1/deletions", entity="user", ids=[2], reason="it's a_b").expect(202)
    for search, ids in [("%", ["1"]), ('"sure', ["1"]), ("'S A_", ["2"]), ("0_", []), ("\\", [])]:
        for route, key in (("/v1/deletions", "deletions"), ("/v1/audit", "entries")):
            found = api.get(route, search=search, entity="user").expect(200).json[key]
            assert [each["entity_id"] for each in found] == ids, (route, search)
    assert api.get("/v1/deletions", status="purged").json["deletions"] == []
    assert api.get("/v1/deletions", era="history").json["deletions"] == []
    api.get("/v1/deletions", era="old").expect(400, "current or history")


def test_a_dead_letter_is_discarded_only_as_it_was_seen(fleet):
    users = fleet.users(more=settings())
    fleet.settle()
    fleet.send(b"not JSON")
    fleet.settle()
    api = Api(users.sexton)
    [letter] = api.get("/v1/dead-letters").json["dead_letters"]
    seen = {"ids": [letter["id"]], "version": letter["version"]}
    users.db.execute("UPDATE sexton_dead_letter SET cause = 'another cause'")
    for action in ("replay", "discard"):
        api.post(f"/v1/dead-letters/{action}", **seen).expect(409, "has changed")
    [letter] = api.get("/v1/dead-letters").json["dead_letters"]
    api.post("/v1/dead-letters/discard", ids=[letter["id"]], version=letter["version"]).expect(200)
