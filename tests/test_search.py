"""Targets on a real OpenSearch. It starts slowly, so one test in one process plays every story."""

import itertools
from urllib.parse import quote

import pytest

from blog import Blog
from servers import opensearch
from servers.programs import conda_offers

pytestmark = pytest.mark.engines("sqlite")

FIELDS = {"author": {"type": "keyword"}, "number": {"type": "long"}, "words": {"type": "text"}}
_numbers = itertools.count(1)


@pytest.fixture
def search(pytestconfig):
    if not conda_offers(opensearch.PACKAGE):
        give_up = pytest.fail if pytestconfig.getoption("require_engines") else pytest.skip
        give_up("opensearch comes from conda-forge, which needs micromamba")
    with opensearch.OpenSearch() as started:
        yield started


class Index:
    """Never refreshed by itself, as if each document had only just been written."""

    def __init__(self, search):
        self.search = search
        self.name = f"index-{next(_numbers)}"

    def create(self, documents, shards=1, routing=""):
        settings = {"refresh_interval": -1, "number_of_replicas": 0, "number_of_shards": shards}
        body = {"settings": settings, "mappings": {"properties": FIELDS}}
        self.search.call("PUT", f"/{self.name}", body)
        for name, document in documents.items():
            self.search.call("PUT", f"/{self.name}/_doc/{quote(name, safe='')}{routing}", document)
        return self

    def target(self, options):
        return f"{{name: search, opensearch: '{self.search.url}', index: {self.name}, {options}}}"

    def documents(self):
        self.search.call("POST", f"/{self.name}/_refresh")
        hits = self.search.call("GET", f"/{self.name}/_search")["hits"]["hits"]
        return {hit["_id"]: hit["_source"] for hit in hits}


def cause_of(result):
    return result.json["waiting"][0]["cause"]


def by_id_a_missing_document_is_success_and_a_missing_index_is_not(db, sexton, index):
    blog = Blog(db, sexton, index.target("table: posts, id: 'p/{slug}', routing: '{user_id}'"))
    db.execute("""UPDATE posts SET slug = '"}}*' WHERE id = 10""")
    assert f"no index {index.name}" in cause_of(blog.run("erase", "user", 1, "--purge"))
    assert blog.state() == "confirmed"
    index.create({'p/"}}*': {}, "p/c": {}}, shards=5, routing="?routing=1")
    blog.run("purge")
    assert (blog.state(), list(index.documents())) == ("purged", ["p/c"])


def by_field_only_the_exact_value_goes(db, sexton, index):
    index.create({"a": {"author": "*"}, "b": {"author": "bob"}, "c": {"author": ""}, "d": {}})
    blog = Blog(db, sexton, index.target("entity: user, field: words, value: '{email}'"))
    db.execute("UPDATE users SET email = '*' WHERE id = 1")
    db.execute("INSERT INTO users VALUES (3, '')")
    assert "matched exactly" in cause_of(blog.run("erase", "user", 1, 2, 3, "--purge"))
    blog.configure(index.target("entity: user, field: auther, value: '{email}'"))
    assert "no field auther" in cause_of(blog.run("purge"))
    blog.configure(index.target("entity: user, field: author, value: '{email}'"))
    assert blog.run("purge").json["complete"]
    assert sorted(index.documents()) == ["b", "c", "d"]


def one_bad_value_holds_up_only_its_own_deletion(db, sexton, index):
    index.create({"a": {"number": 7}})
    blog = Blog(db, sexton, index.target("entity: post, field: number, value: '{slug}'"))
    db.execute("UPDATE posts SET slug = '7' WHERE id = 11")
    blog.run("erase", "post", 10, 11, "--purge")
    assert "HTTP 400" in cause_of(blog.run("purge"))
    assert (blog.state("post", 10), blog.state("post", 11)) == ("confirmed", "purged")
    assert index.documents() == {}


def a_flag_is_undone_by_a_restore(db, sexton, index):
    index.create({"1": {}, "x": {"number": 1}, "2": {"number": 2}})
    by_field = index.target("entity: user, field: number, value: '{id}', flag: gone")
    by_id = index.target("entity: user, id: '{id}', flag: gone").replace("search,", "by-id,", 1)
    blog = Blog(db, sexton, by_field, by_id)

    def flags():
        return {name: document.get("gone") for name, document in index.documents().items()}

    assert blog.run("erase", "user", 1, 7, "--missing-ok").json["complete"]
    assert flags() == {"1": True, "x": True, "2": None}
    assert blog.run("restore", "user", 1).json["warnings"] == []
    assert flags() == {"1": False, "x": False, "2": None}
    blog.run("erase", "user", 1, "--purge")
    assert flags() == {"2": None}


def a_restore_withdraws_a_late_mark_or_warns(db, sexton, index):
    blog = Blog(db, sexton, index.target("table: posts, id: '{id}'"))
    blog.run("erase", "post", 10)
    blog.run("erase", "user", 1)
    blog.run("restore", "post", 10)
    index.create({"10": {}})
    assert blog.run("restore", "user", 1).json["warnings"] == []
    assert list(index.documents()) == ["10"]
    blog.run("erase", "user", 1)
    assert index.documents() == {}
    assert "index the restored rows again" in str(blog.run("restore", "user", 1))


def from_purge_leaves_documents_until_then_and_an_alias_needs_a_field(db, sexton, index):
    parts = [Index(index.search).create({"1": {}}) for _ in range(2)]
    for part in parts:
        index.search.call("PUT", f"/{part.name}/_alias/{index.name}")
    blog = Blog(db, sexton, index.target("entity: user, id: '{id}', from: purge"))
    assert blog.run("erase", "user", 1).json["complete"]
    assert "stands for 2 indexes" in cause_of(blog.run("erase", "user", 1, "--purge"))
    assert all(part.documents() for part in parts)
    blog.configure(index.target("entity: user, field: _id, value: '{id}', from: purge"))
    blog.run("purge")
    assert (blog.state(), index.documents()) == ("purged", {})


def test_stories(server, sexton, search):
    for story in [
        by_id_a_missing_document_is_success_and_a_missing_index_is_not,
        by_field_only_the_exact_value_goes,
        one_bad_value_holds_up_only_its_own_deletion,
        a_flag_is_undone_by_a_restore,
        a_restore_withdraws_a_late_mark_or_warns,
        from_purge_leaves_documents_until_then_and_an_alias_needs_a_field,
    ]:
        with server.create_database() as db:
            story(db, sexton, Index(search))
