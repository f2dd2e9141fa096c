"""Targets on a real S3 server, which checks each signature."""

import pytest

from blog import Blog
from program import contents
from servers import seaweedfs
from servers.programs import conda_offers
from servers.receiver import Receiver

pytestmark = pytest.mark.engines("sqlite")


@pytest.fixture
def s3(pytestconfig):
    if not conda_offers(seaweedfs.PACKAGE):
        give_up = pytest.fail if pytestconfig.getoption("require_engines") else pytest.skip
        give_up("seaweedfs comes from conda-forge, which needs micromamba")
    with seaweedfs.SeaweedFS() as started:
        yield started


def bucket(url, name="media/posts", **changes):
    options = {
        "name": "media",
        "table": "posts",
        "s3": f"s3://{name}",
        "endpoint": url,
        "access_key_id": seaweedfs.SeaweedFS.access_key_id,
        "secret_access_key": seaweedfs.SeaweedFS.secret_access_key,
        "keys": "{slug}",
        **changes,
    }
    return "{" + ", ".join(f"{key}: '{value}'" for key, value in options.items()) + "}"


def erase_posts(blog, user, slugs):
    """Gives a new user a post for each slug, and erases that user."""
    blog.db.execute(f"INSERT INTO users VALUES ({user}, NULL)")
    for number, slug in enumerate(slugs):
        blog.db.execute(f"INSERT INTO posts VALUES ({user * 100 + number}, {user}, '{slug}', NULL)")
    return blog.run("erase", "user", user, "--purge")


def files_of(blog, user):
    return blog.run("receipt", "user", user).json["targets"]["media"]["files"]


def test_a_bucket(db, sexton, s3):
    """The server starts slowly, so one test plays every story on one bucket."""
    s3.make_bucket("media")
    blog = Blog(db, sexton, bucket(s3.url))
    exact_keys_go_without_versioning(blog, s3)
    every_version_and_marker_goes(blog, s3)
    a_refusal_stalls_the_purge_and_shows_no_secret(blog, s3)
    no_key_leaves_the_prefix(blog, s3)


def exact_keys_go_without_versioning(blog, s3):
    odd = ["a b+c.png", "é/ü=1&2?#.png", "100%41~*!(<x>);@", "tab\there"]
    others = ["a", "posts-a", "posts/a b c.png", "posts/a.png", "posts/dir/inner"]
    for key in [*others, *(f"posts/{slug}" for slug in ["a", *odd])]:
        s3.call("PUT", f"media/{key}")
    blog.db.execute("UPDATE posts SET slug = NULL")
    assert erase_posts(blog, 3, ["a", *odd, "", "dir", "absent"]).json["purged"] == 1
    assert s3.versions("media") == others
    assert files_of(blog, 3) == {"deleted": 5, "not_found": 2, "kept": 0}


def every_version_and_marker_goes(blog, s3):
    s3.call("PUT", "media/posts/older")
    s3.set_versioning("media", "Enabled")
    crowd = ["posts/k-1", "posts/k.png", "posts/k0"]
    for key in [*crowd, "posts/older", "posts/hidden", *["posts/many"] * 5, *["posts/k"] * 2]:
        s3.call("PUT", f"media/{key}")
    for key in ("hidden", "many", "k"):
        s3.call("DELETE", f"media/posts/{key}")
    slugs = ["older", "hidden", "many", "k"]
    others = [key for key in s3.versions("media") if key.removeprefix("posts/") not in slugs]
    assert erase_posts(blog, 4, slugs).json["purged"] == 1
    assert s3.versions("media") == others
    assert files_of(blog, 4) == {"deleted": 4, "not_found": 0, "kept": 0}


def a_refusal_stalls_the_purge_and_shows_no_secret(blog, s3):
    s3.call("PUT", "media/posts/guarded")
    blog.configure(bucket(s3.url, access_key_id=s3.reader))
    assert "deletion with HTTP 403 (AccessDenied)" in erase_posts(blog, 5, ["guarded"]).stdout
    for target, cause in [
        (bucket(s3.url, secret_access_key="hush"), "HTTP 403 (SignatureDoesNotMatch)"),
        (bucket(s3.url, access_key_id="hush"), "HTTP 403 (InvalidAccessKeyId)"),
        (bucket(s3.url, "absent"), "HTTP 404 (NoSuchBucket)"),
    ]:
        blog.configure(target)
        result = blog.run("purge")
        assert cause in result.stdout
        shown = f"{result} {blog.run('deliveries', 'list')} {contents(blog.db)}"
        assert not any(each in shown for each in ("hush", s3.secret_access_key, s3.access_key_id))
        assert blog.state("user", 5) == "confirmed"
    blog.configure(bucket(s3.url))
    blog.run("purge")
    assert files_of(blog, 5)["deleted"] == 1


def no_key_leaves_the_prefix(blog, s3):
    before = s3.versions("media")
    erase_posts(blog, 6, ["../a", "/a", "x/../../a", "..\\a", "./a.png", "dir//inner", "%2E%2E/a"])
    assert (s3.versions("media"), blog.queued()) == (before, 6)


def test_an_answer_that_is_no_listing_is_not_taken_for_an_empty_one(db, sexton):
    with Receiver() as server:
        blog = Blog(db, sexton, bucket(server.url, session_token="token", region="eu-west-1"))
        for reply, cause in [
            (b"<html>It works</html>", "does not list versions"),
            (b"<ListVersionsResult><IsTruncated>", "does not list versions"),
            (listing(b"posts/other"), "another spelling"),
            (listing(b"posts/a-1", is_truncated=True), "too many other keys"),
        ]:
            server.reply = reply
            assert cause in blog.run("erase", "post", 10, "--purge").stdout
        signature = server.calls[0].headers["Authorization"]
        assert "/eu-west-1/s3/" in signature
        assert "x-amz-security-token" in signature
        assert server.calls[0].headers["x-amz-security-token"] == "token"
        server.reply = listing(b"posts/a0", is_truncated=True)
        assert blog.run("purge").json["purged"] == 1


def test_a_listing_is_decoded_as_amazon_encodes_it(db, sexton):
    """SeaweedFS does not encode keys. The receiver takes no DELETE, which shows that one came."""
    with Receiver() as server:
        blog = Blog(db, sexton, bucket(server.url))
        db.execute("UPDATE posts SET slug = 'a b+é' WHERE id = 10")
        server.reply = listing(b"posts/a+b%2B%C3%A9")
        assert "deletion with HTTP 501" in blog.run("erase", "post", 10, "--purge").stdout


def listing(key, is_truncated=False):
    entry = b"<Version><Key>%s</Key><VersionId>1</VersionId></Version>" % key
    if is_truncated:
        entry += b"<IsTruncated>true</IsTruncated><NextKeyMarker>%s</NextKeyMarker>" % key
    return b"<ListVersionsResult><EncodingType>url</EncodingType>%s</ListVersionsResult>" % entry
