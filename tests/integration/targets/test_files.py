"""Targets that delete files from a local folder. Buckets share all but the last step with them."""

import pytest

from blog import Blog
from program import contents
from servers.redis import Redis

sqlite_only = pytest.mark.engines("sqlite")


def folder(keys="'{slug}'", rows="table: posts", name="files", path="uploads"):
    return f"{{name: {name}, {rows}, folder: {path}, keys: [{keys}]}}"


def upload(sexton, *keys):
    for key in keys:
        path = sexton.folder / "uploads" / key
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("content")


def stored(sexton):
    root = sexton.folder / "uploads"
    return sorted(str(path.relative_to(root)) for path in root.rglob("*") if path.is_file())


def install(db, sexton, statements, config, *targets):
    for statement in statements:
        db.execute(statement)
    sexton.configure(db.url, f"{config}\ntargets: [{', '.join(targets)}]")
    return run(sexton, "install")


def run(sexton, command):
    return sexton.run(*command.split(), "--yes", "--json").expect(0).json


def counts(sexton, entity="user 1", target="files"):
    """Deleted, not found and kept."""
    files = run(sexton, f"receipt {entity}")["targets"][target]["files"]
    return files["deleted"], files["not_found"], files["kept"]


def test_files_go_at_the_purge_and_never_before(db, sexton):
    blog = Blog(db, sexton, folder("'{slug}', 'small/{id}-{slug}.png'"))
    everything = ["a", "b", "c", "small/10-a.png"]
    upload(sexton, *everything)
    for command in ("erase user 1", "restore user 1", "erase user 1 --purge --dry-run"):
        run(sexton, command)
    run(sexton, "hold add user 1 --reason audit")
    blog.run("erase", "user", 1, "--purge", code=3)
    sexton.run("retain", "--yes")
    assert (stored(sexton), blog.queued()) == (everything, 0)

    run(sexton, "hold release user 1 --reason over")
    run(sexton, "erase user 1 --purge")
    assert (stored(sexton), counts(sexton)) == (["c"], (3, 1, 0))
    page = sexton.run("receipt", "user", 1).expect(0).stdout
    assert 'target "files", at the purge and not since: 3 deleted, 1 not found' in page


def test_a_shared_file_goes_with_its_last_row(db, sexton):
    blog = Blog(db, sexton, folder())
    db.execute("UPDATE posts SET slug = 'shared' WHERE id IN (10, 11, 20)")
    # MySQL finds this row by the other's key, but its file is another.
    db.execute("INSERT INTO posts VALUES (12, 1, 'own', NULL), (30, NULL, 'OWN', NULL)")
    upload(sexton, "shared", "own", "OWN")
    blog.run("erase", "user", 2)
    blog.run("erase", "user", 1, "--purge")
    assert (stored(sexton), counts(sexton)) == (["OWN", "shared"], (1, 0, 1))
    assert (
        '1 file in target "files", which a row still named'
        in run(sexton, "receipt user 1")["kept"][0]
    )
    blog.run("erase", "user", 2, "--purge")
    assert stored(sexton) == ["OWN"]


def test_a_file_stays_for_a_row_that_names_it_in_another_way(db, sexton):
    install(
        db,
        sexton,
        [
            "CREATE TABLE users (id INT PRIMARY KEY, dir VARCHAR(9), name VARCHAR(9), alt TEXT)",
            "CREATE TABLE logos (id INT PRIMARY KEY, ext VARCHAR(9))",
            "INSERT INTO users VALUES (1, 'a', 'b/é', NULL), (2, 'x', 'y', NULL),"
            " (3, 'logos', '77.png', NULL), (4, 'logos', '077.png', NULL),"
            " (8, 'a/b', 'é', NULL), (9, NULL, NULL, 'x/y')",
            "INSERT INTO logos VALUES (77, '.png')",
        ],
        "entities: {user: {table: users}}",
        folder("'{dir}/{name}', '{alt}'", "entity: user"),
        folder("'{id}{ext}'", "table: logos", "logos", "./uploads/logos/"),
    )
    upload(sexton, "a/b/é", "x/y", "logos/77.png", "logos/077.png")
    run(sexton, "erase user 1 2 3 4 --purge")
    assert stored(sexton) == ["a/b/é", "logos/77.png", "x/y"]


@sqlite_only
def test_a_file_of_many_rows_hides_no_other_shared_file(db, sexton):
    blog = Blog(db, sexton, folder())
    db.execute(
        "INSERT INTO posts VALUES " + ", ".join(f"({n}, 2, 'a', NULL)" for n in range(100, 5200))
    )
    db.execute("INSERT INTO posts VALUES (9000, 2, 'b', NULL), (12, 1, 'own', NULL)")
    upload(sexton, "a", "b", "own")
    blog.run("erase", "user", 1, "--purge")
    assert stored(sexton) == ["a", "b"]


@pytest.mark.parametrize("command", ["erase user 1 --purge", "retain"])
def test_a_row_that_stays_loses_only_the_file_whose_column_changes(db, sexton, command):
    install(
        db,
        sexton,
        [
            "CREATE TABLE users (id INT PRIMARY KEY, seen DATE)",
            "CREATE TABLE bills (id INT PRIMARY KEY, payer INT, clerk INT, scan TEXT, pdf TEXT)",
            "INSERT INTO users VALUES (1, '2020-01-01'), (2, NULL)",
            "INSERT INTO bills VALUES (10, 1, 2, 'scan10', 'pdf10'), (20, 2, 1, 'scan20', 'pdf20')",
        ],
        """
entities: {user: {table: users}}
links:
  - {from: bills(payer), to: users, on_delete: redact, set: {payer: null, scan: null}}
  - {from: bills(clerk), to: users, on_delete: nullify}
retention: [{name: old, table: users, time: seen, before: 2025-01-01T00:00:00Z}]""",
        folder("'{SCAN}', '{pdf}', 'bill{id}'", "table: bills"),
    )
    staying = ["bill10", "bill20", "pdf10", "pdf20", "scan20"]
    upload(sexton, "scan10", *staying)
    run(sexton, command)
    assert stored(sexton) == staying


@pytest.mark.engines("postgres")
def test_keys_from_uuids_bytes_and_generated_columns(db, sexton):
    first, second = (f"00000000-0000-0000-0000-00000000000{n}" for n in "ab")
    install(
        db,
        sexton,
        [
            "CREATE TABLE users (id INT PRIMARY KEY)",
            "CREATE TABLE scans (id INT PRIMARY KEY, user_id INT, name UUID, digest BYTEA,"
            " small TEXT GENERATED ALWAYS AS ('small/' || user_id::text) STORED)"
            " PARTITION BY HASH (id)",
            "CREATE TABLE all_scans PARTITION OF scans FOR VALUES WITH (MODULUS 1, REMAINDER 0)",
            "INSERT INTO users VALUES (1), (2)",
            f"INSERT INTO scans VALUES (10, 1, '{first}', '\\xab'), (11, 1, '{second}', '\\xcd'),"
            f" (20, 2, '{first}', '\\xcd')",
        ],
        """
entities: {user: {table: users}}
links:
  - {from: scans(user_id), to: users, on_delete: redact,
     set: {user_id: null, name: null, digest: null}}""",
        folder("'{name}', '{digest}', '{small}'", "table: scans"),
    )
    upload(sexton, first, second, "ab", "cd", "small/1", "small/2")
    run(sexton, "erase user 1 --purge")
    assert stored(sexton) == [first, "cd", "small/2"]


KEPT_USERS = [
    "CREATE TABLE users (id INT PRIMARY KEY, seen DATE, photo VARCHAR(20), contract VARCHAR(20))",
    "INSERT INTO users VALUES (1, '2020-01-01', 'photo1', 'contract1'),"
    " (2, NULL, 'default', NULL), (3, NULL, 'photo3', NULL)",
]
USER_FILES = folder("'{photo}', '{contract}', '{id}.png'", "entity: user")


def test_an_erased_row_that_is_kept_loses_the_files_that_it_no_longer_names(db, sexton):
    config = "entities: {user: {table: users, redact: {photo: default}}}"
    install(db, sexton, KEPT_USERS, config, USER_FILES)
    upload(sexton, "1.png", "3.png", "contract1", "default", "photo1", "photo3")
    run(sexton, "erase user 1 2 --purge")
    assert stored(sexton) == ["3.png", "contract1", "default", "photo3"]
    assert counts(sexton) == (2, 0, 1)


def test_a_policy_that_redacts_deletes_only_the_files_of_its_columns(db, sexton):
    config = """
entities: {user: {table: users}}
retention:
  - {name: old, table: users, time: seen, before: 2025-01-01T00:00:00Z, set: {photo: null}}"""
    install(db, sexton, KEPT_USERS, config, USER_FILES)
    upload(sexton, "1.png", "contract1", "photo1", "photo3")
    run(sexton, "retain")
    assert stored(sexton) == ["1.png", "contract1", "photo3"]


@sqlite_only
def test_retention_deletes_the_files_of_expired_rows(db, sexton):
    blog = Blog(db, sexton, folder())
    ids = range(100, 1150)
    db.execute(
        "INSERT INTO posts VALUES " + ", ".join(f"({n}, 2, '{n}/x', '2020-01-01')" for n in ids)
    )
    upload(sexton, "a", "b", *(f"{n}/x" for n in ids))
    assert blog.run("retain").json["warnings"] == []
    assert (stored(sexton), blog.queued()) == (["b"], 0)


@sqlite_only
def test_no_key_leaves_the_folder(db, sexton):
    blog = Blog(db, sexton, folder("'{slug}', 'own/{id}'"))
    outside = sexton.folder / "outside/secret"
    outside.parent.mkdir()
    outside.write_text("content")
    upload(sexton, "dir/inner", "own/100")
    (sexton.folder / "uploads/door").symlink_to(outside.parent)
    (sexton.folder / "uploads/link").symlink_to(outside)
    refused = {
        "'../outside/secret'": "has a part",
        "'dir/../../outside/secret'": "has a part",
        "'dir/./inner'": "has a part",
        "'dir/'": "has a part",
        f"'{outside}'": "absolute path",
        "'door/secret'": "symbolic link",
        "'link'": "symbolic link",
        "'dir'": "names a folder",
    }
    harmless = ["''", "NULL", "'*'", "'dir/inner/deeper'", f"'{'x' * 300}'"]
    for number, slug in enumerate([*refused, *harmless], 100):
        db.execute(f"INSERT INTO posts VALUES ({number}, 1, {slug}, NULL)")
    blog.run("erase", "user", 1, "--purge")
    assert outside.exists()
    assert stored(sexton) == ["dir/inner", "link"]
    errors = db.query("SELECT last_error FROM sexton_delivery ORDER BY entity_id")
    for (error,), cause in zip(errors, refused.values(), strict=True):
        assert cause in error
        assert "secret" not in error
    assert blog.state() == "confirmed"

    blog.run("deliveries", "discard", "--target", "files", "--reason", "seen to")
    blog.run("purge")
    assert blog.run("receipt", "user", 1, code=3).json["verified"] is False
    assert "outside" not in str(contents(db))


@sqlite_only
def test_a_missing_folder_is_not_taken_for_an_empty_one(db, sexton):
    blog = Blog(db, sexton, folder(path="current"))
    assert "cannot open its folder" in blog.run("erase", "user", 1, "--purge").stdout
    # A new row takes one of the keys before the folder is back.
    db.execute("INSERT INTO posts VALUES (30, 2, 'b', NULL)")
    upload(sexton, "a", "b")
    (sexton.folder / "current").symlink_to("uploads")
    blog.run("purge")
    assert (stored(sexton), counts(sexton)) == (["b"], (1, 0, 1))


@sqlite_only
def test_a_mark_that_was_queued_for_a_cache_deletes_no_file(db, sexton):
    with Redis() as gone:
        blog = Blog(
            db, sexton, f"{{name: files, table: posts, redis: '{gone.url}', keys: 'p:{{slug}}'}}"
        )
    blog.run("erase", "user", 1)
    assert blog.queued() == 2
    upload(sexton, "a", "b")
    blog.configure(folder())
    blog.run("agent", "--once")
    assert (stored(sexton), blog.queued()) == (["a", "b"], 0)


@sqlite_only
def test_check_prints_the_index_that_the_search_for_other_rows_needs(db, sexton):
    Blog(db, sexton, folder("'{slug}', '{id}/{slug}'"))
    assert sexton.run("check").stdout.count("other rows with a file") == 1
    db.execute("CREATE INDEX by_slug ON posts (slug)")
    assert "other rows with a file" not in sexton.run("check").stdout


@sqlite_only
def test_tenants_with_the_same_id_need_their_own_keys(db, sexton):
    tables = [
        "CREATE TABLE users (org INT, id INT, PRIMARY KEY (org, id))",
        "INSERT INTO users VALUES (1, 7), (2, 7)",
    ]
    config = "entities: {user: {table: users, tenant: org}}"
    install(db, sexton, tables, config, folder("'{tenant}/{id}'", "entity: user"))
    upload(sexton, "1/7", "2/7")
    run(sexton, "erase user 7 --tenant 1 --purge")
    assert stored(sexton) == ["2/7"]
    by_id_alone = folder("'{id}'", "entity: user")
    sexton.configure(db.url, f"{config}\ntargets: [{by_id_alone}]")
    assert "two tenants" in sexton.run("install", "--yes").expect(2).stderr


@sqlite_only
def test_a_wrong_target_of_files_is_refused(db, sexton):
    blog = Blog(db, sexton)
    login = "keys: '{id}', access_key_id: hush, secret_access_key: hush"
    for options, complaint in [
        ("folder: up, keys: '../{id}'", "relative path"),
        ("folder: up, keys: '/{id}'", "relative path"),
        ("folder: up, keys: '{id}/'", "relative path"),
        ("folder: /, keys: '{id}'", "any file"),
        ("folder: up, keys: '{id}', from: mark", "only at the purge"),
        (f"s3: 's3://media', {login}", "region"),
        (f"s3: 's3://media', region: 'x/y', {login}", "such as eu-west-1"),
        (f"s3: 's3://media/a/../b', region: r, {login}", "s3://BUCKET/PREFIX"),
        (f"s3: 's3://hush:hush@media', region: r, {login}", "s3://BUCKET/PREFIX"),
        (f"s3: 's3://media', endpoint: 'http://a:hush@127.0.0.1:1', {login}", "no login"),
        (f"s3: 's3://media', region: r, session_token: 'hush hush', {login}", "no space"),
        ("s3: 's3://media', region: r, keys: '{id}'", "access_key_id"),
    ]:
        blog.configure(f"{{name: t, table: posts, {options}}}")
        message = sexton.run("install", "--yes").expect(2).stderr
        assert complaint in message
        assert "sexton.yaml:" in message
        assert "hush" not in message
