"""Targets on a real Redis with TLS, and on a real Redis Cluster."""

import pytest

from blog import Blog, documented
from servers.redis import Redis, RedisError, make_certificate, start_cluster

pytestmark = pytest.mark.engines("sqlite")

LOGIN = ":p%40ss%2Fword-of-redis@"


@pytest.fixture(scope="module")
def tls():
    with make_certificate() as folder:
        yield folder


def cache(url, more="", keys="'post:{id}'"):
    return f"{{name: cache, table: posts, redis: '{url}', keys: [{keys}], {more}}}"


def owner_of(nodes, key):
    for node in nodes:
        try:
            node.call("EXISTS", key)
        except RedisError:
            continue
        return node
    raise AssertionError(key)


def test_tls_verifies_the_server_unless_told_not_to(db, sexton, tls):
    trust = f"ca_file: {tls}/redis.crt"
    with Redis(tls=tls) as redis:
        named, numbered = (
            f"rediss://{LOGIN}{host}:{redis.tls_port}" for host in ("localhost", "127.0.0.1")
        )
        redis.call("MSET", "post:10", "x", "post:11", "x", "post:20", "x")
        blog = Blog(db, sexton, cache(named))

        def purge(post, url, more):
            blog.configure(cache(url, more))
            return [
                each["cause"] for each in blog.run("erase", "post", post, "--purge").json["waiting"]
            ]

        assert "certificate is not trusted" in purge(10, named, "")[0]
        assert "for another name" in purge(10, numbered, trust)[0]
        assert "CA file cannot be read" in purge(10, named, "ca_file: absent.crt")[0]
        assert (
            "cannot connect" in purge(10, f"rediss://127.0.0.1:{redis.port}", "timeout: 300ms")[0]
        )
        assert purge(10, f"redis://127.0.0.1:{redis.tls_port}", "")
        assert redis.call("GET", "post:10") == "x"
        assert purge(10, named, trust) == purge(11, numbered, "verify: false") == []

        redis.call("CONFIG", "SET", "tls-auth-clients", "yes")
        assert purge(20, named, trust)
        assert redis.call("KEYS", "post:*") == ["post:20"]
        own = f"cert_file: {tls}/redis.crt, key_file: {tls}/redis.key"
        assert purge(20, named, f"{trust}, {own}") == []
        assert redis.call("KEYS", "post:*") == []


def test_a_cluster_is_cleared_through_any_node(db, sexton, tls):
    with start_cluster(tls) as nodes:
        blog = Blog(db, sexton, cache(nodes[0].url))

        def found(pattern):
            return [node.call("KEYS", pattern) for node in nodes]

        def expire(ids):
            rows = ", ".join(f"({n}, 2, '', '2020-01-01')" for n in ids)
            db.execute(f"INSERT INTO posts VALUES {rows}")
            assert blog.run("retain").json["warnings"] == []

        secure = f"rediss://{LOGIN}localhost:{nodes[1].tls_port}"
        owner_of(nodes, "post:11").call("SET", "post:11", "x")
        for first, target in [
            (100, cache(nodes[0].url)),
            (2000, cache(secure, f"ca_file: {tls}/redis.crt")),
        ]:
            blog.configure(target)
            for key in (f"post:{n}" for n in range(first, first + 30)):
                owner_of(nodes, key).call("SET", key, "x")
            assert all(found("post:*"))
            expire(range(first, first + 1200))
            assert [key for keys in found("post:*") for key in keys] == ["post:11"]
        assert sum(map(len, found("deleted:*"))) == 2401

        # A key that has moved, while its slot has not yet, is reached by ASK.
        source = owner_of(nodes, "post:50")
        destination = nodes[nodes.index(source) - 1]
        slot = source.call("CLUSTER", "KEYSLOT", "post:50")
        destination.call("CLUSTER", "SETSLOT", slot, "IMPORTING", source.call("CLUSTER", "MYID"))
        source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", destination.call("CLUSTER", "MYID"))
        destination.call("SET", "post:50", "x", first=("ASKING",))
        expire([50])
        assert destination.call("GET", "post:50", first=("ASKING",)) is None

        # With a hash tag, the manual's script can see the marker.
        blog.configure(cache(nodes[0].url, keys="'post:{{{id}}}'"))
        expire([60])
        keys = ("post:{60}", "deleted:post:{60}")
        assert owner_of(nodes, keys[0]).call("EVAL", documented("lua"), 2, *keys, "x", 9) == 0
