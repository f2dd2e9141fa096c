"""Links to IDs inside values: each form of one, through each feature that follows a link."""

import gzip
import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass

import pytest

from servers import DatabaseError, wait_until

OLD = "'2020-01-01 00:00:00'"
ENTITY = "entities: {user: {table: users}}\n"
ORPHANS = "orphans: {observe: 0s, max_share: 1}\n"
PURGE = ("--purge", "--yes", "--json")
EVERY_ENGINE = ("sqlite", "postgres", "mysql")


def uuid_of(n):
    return uuid.UUID(f"abcdef00-0000-4000-8000-{n:012}")


@dataclass(frozen=True)
class Form:
    """`hold` gives a value that names user n. No decoy names user 1, though each nearly does."""

    type: str
    options: str
    hold: Callable[[int], object]
    decoys: tuple[object, ...] = ()
    key_type: str = "INT"
    key: Callable[[int], object] = lambda n: n
    engines: tuple[str, ...] = EVERY_ENGINE

    def name(self, n):
        key = self.key(n)
        return key.hex() if isinstance(key, bytes) else key


def nested(n):
    return json.dumps({"user": {"id": n if n % 2 else str(n)}, "id": 1})


def listed(n):
    return json.dumps([None, {"id": 1}, [1], True, n, str(n)])


NOT_NESTED = ('{"user": {"id": true}}', '{"user": {"id": [1]}}', '{"user": [{"id": 1}]}', "1")
NOT_LISTED = ("1", '{"a": 1}', "[[1]]", "[true]", "[]")
LIST = 'path: "$[*]"'
FORMS = {
    "prefix": Form(
        "VARCHAR(40)", 'prefix: "h_%é::"', "h_%é::{}".format, ("H_%é::1", "hx%é::1", "h_%e::1", "1")
    ),
    "uuid": Form(
        "VARCHAR(60)",
        "match: uuid",
        lambda n: "{" + str(uuid_of(n)).replace("abc", "ABC") + "}",
        (f"{uuid_of(1)}0", "1"),
        "CHAR(32)",
        lambda n: uuid_of(n).hex.upper(),
    ),
    "uuid-as-bytes": Form(
        "BINARY(16)",
        "match: uuid",
        lambda n: uuid_of(n).bytes,
        key_type="CHAR(36)",
        key=lambda n: str(uuid_of(n)),
        engines=("sqlite", "mysql"),
    ),
    "uuid-to-bytes": Form(
        "VARCHAR(60)",
        'prefix: "u/", match: uuid',
        lambda n: f"u/{uuid_of(n).urn}",
        (f"U/{uuid_of(1)}",),
        "BINARY(16)",
        lambda n: uuid_of(n).bytes,
        engines=("mysql",),
    ),
    "uuid-to-native": Form(
        "VARCHAR(60)",
        "match: uuid",
        lambda n: uuid_of(n).hex.upper(),
        ("not a UUID",),
        "UUID",
        lambda n: str(uuid_of(n)),
        engines=("postgres", "mariadb"),
    ),
    "uuid-as-native": Form(
        "UUID",
        "match: uuid",
        lambda n: str(uuid_of(n)),
        key_type="CHAR(32)",
        key=lambda n: uuid_of(n).hex,
        engines=("postgres", "mariadb"),
    ),
    "json": Form("JSON", "path: $.user.id", nested, NOT_NESTED),
    "jsonb": Form("JSONB", "path: $.user.id", nested, NOT_NESTED, engines=("postgres",)),
    "json-in-text": Form(
        "TEXT",
        """path: "$['the args'][0]", prefix: "gid://User/" """,
        lambda n: json.dumps({"the args": [f"gid://User/u{n}", "gid://User/u1"]}),
        ('{"the args": "gid://User/u1"}', '{"the args": ["gid://user/u1"]}'),
        "VARCHAR(9)",
        "u{}".format,
    ),
    "list": Form("JSON", LIST, listed, NOT_LISTED),
    "list-in-text": Form("VARCHAR(200)", LIST, listed, NOT_LISTED),
    "odd-text": Form(
        "JSON",
        r"""path: "$['ö'].it's", prefix: "é\\'" """,
        lambda n: json.dumps({"ö": {"it's": f"é\\'{n}"}}),
        (json.dumps({"ö": {"it's": "e\\'1"}}),),
        engines=("mysql",),
    ),
    "odd-list": Form(
        "JSON",
        r"""path: "$.ö's[*]", prefix: "é\\'" """,
        lambda n: json.dumps({"ö's": [f"é\\'{n}"]}),
        (json.dumps({"ö's": "é\\'1"}),),
        engines=("mysql",),
    ),
    "list-of-objects": Form(
        "JSON",
        'path: "$.to[*].id", match: uuid',
        lambda n: json.dumps({"to": [7, {"id": uuid_of(n).hex.upper()}]}),
        (json.dumps({"to": {"id": str(uuid_of(1))}}),),
        "CHAR(36)",
        lambda n: str(uuid_of(n)),
    ),
    "array": Form("BIGINT[]", LIST, "{{NULL,{}}}".format, ("{}",), engines=("postgres",)),
    "array-of-uuids": Form(
        "UUID[]",
        LIST,
        lambda n: f"{{{uuid_of(n)}}}",
        key_type="UUID",
        key=lambda n: str(uuid_of(n)),
        engines=("postgres",),
    ),
    "array-of-texts": Form(
        "VARCHAR(9)[]", f"{LIST}, prefix: u", "{{u{}}}".format, ("{U1,1}",), engines=("postgres",)
    ),
}


def forms(*names):
    return pytest.mark.parametrize(
        "form",
        [
            pytest.param(form, id=name, marks=pytest.mark.engines(*form.engines))
            for name, form in FORMS.items()
            if name in names or not names
        ],
    )


def create(db, form, users=(1, 2, 3, 10)):
    """A row of `refs` names the user with its number. Decoys are numbered from 100."""
    db.execute(f"CREATE TABLE users (id {form.key_type} PRIMARY KEY, seen TIMESTAMP NULL)")
    db.execute(
        f"CREATE TABLE refs (id INT PRIMARY KEY, value {form.type}, gone INT, at TIMESTAMP NULL)"
    )
    db.execute_many("INSERT INTO users (id) VALUES (%s)", [[form.key(n)] for n in users])
    add(db, {**{n: form.hold(n) for n in users}, **dict(enumerate(form.decoys, 100)), 99: None})


def add(db, values, table="refs"):
    db.execute_many(f"INSERT INTO {table} (id, value) VALUES (%s, %s)", list(values.items()))


def link(form, more=""):
    return f"links: [{{from: refs(value), to: users, {form.options}{more}}}]\n"


def ids(db, source="refs"):
    return {n for (n,) in db.query(f"SELECT id FROM {source}")}


def values(db, table="refs"):
    rows = db.query(f"SELECT id, value FROM {table}")
    return {n: json.loads(value) if isinstance(value, str) else value for n, value in rows}


def assert_refused(db, statement, *parameters):
    with pytest.raises(DatabaseError, match="sexton:"):
        db.execute(statement, parameters)


@forms()
def test_it_is_a_link_like_any_other(db, sexton, form):
    create(db, form)
    everything = ids(db)
    sexton.configure(
        db.url,
        f"{ENTITY}{link(form)}{ORPHANS}tables: {{refs: {{mark: gone, live_view: true}}}}\n"
        "retention: [{name: a, table: users, time: seen, before: 2025-01-01},"
        " {name: b, table: refs, time: at, before: 2025-01-01, where: id = 3}]",
    )
    sexton.run("install", "--yes").expect(0)
    exported = sexton.run("export", "user", form.name(1), "--json").expect(0).json["tables"]
    assert [row["id"] for row in exported["refs"]] == [1]
    sexton.run("erase", "user", form.name(1), form.name(2), "--yes").expect(0)
    sexton.run("restore", "user", form.name(2), "--yes").expect(0)
    assert ids(db, "refs WHERE gone = 1") == everything - ids(db, "refs_live") == {1}
    assert_refused(db, "INSERT INTO refs (id, value) VALUES (50, %s)", form.hold(1))
    assert_refused(db, "UPDATE refs SET value = %s WHERE id = 2", form.hold(1))
    add(db, dict(enumerate([form.hold(10), *form.decoys], 200)))
    everything = ids(db)

    purge = sexton.run("erase", "user", form.name(1), *PURGE).expect(0)
    assert purge.changes["refs", "deleted"] == 1
    assert ids(db) == everything - {1}
    assert sexton.run("receipt", "user", form.name(1), "--json").expect(0).json["verified"]

    sexton.run("hold", "add", "user", form.name(3), "--yes").expect(0)
    db.execute(f"UPDATE refs SET at = {OLD} WHERE id = 3")
    db.execute(f"UPDATE users SET seen = {OLD} WHERE id = %s", [form.key(2)])
    assert sexton.run("retain", "--yes", "--json").json["blocked"] == 1
    assert ids(db) == everything - {1, 2}

    add(db, {77: form.hold(77)})
    assert sexton.run("orphans", "scan", "--json").expect(0).json["found"] > 0
    sexton.run("orphans", "approve", "--all", "--yes").expect(0)
    assert ids(db) == everything - {1, 2}


def rows_read(db):
    """A count that a scan of `refs` raises by the table's size."""
    with db.admin() as admin:
        if db.server.family == "mysql":
            counts = dict(admin.query("SHOW GLOBAL STATUS LIKE 'Handler_read%'"))
            return int(counts["Handler_read_rnd_next"]) + int(counts["Handler_read_next"])
        others = "SELECT count(*) FROM pg_stat_activity WHERE datname = %s"
        wait_until(lambda: admin.value(others, [db.name]) <= 2, "the program's sessions have ended")
        return admin.value(
            "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'refs'"
        )


def create_advised_index(db, sexton):
    """Returns whether the engine has one."""
    findings = sexton.run("check", "--json").json["findings"]
    [fix] = [each["fix"] for each in findings if each["kind"] == "index"]
    if "cannot index these elements" in fix:
        return False
    with db.connect() as session:
        session.execute(fix)
    assert "has no index" not in sexton.run("check").stdout
    return True


@forms(
    "prefix",
    "uuid",
    "uuid-as-native",
    "json",
    "jsonb",
    "odd-text",
    "odd-list",
    "list",
    "array",
    "list-of-objects",
)
def test_with_the_advised_index_an_erasure_reads_no_whole_table(db, sexton, form):
    create(db, form)
    size = 4000
    with db.connect() as session:
        # An index cannot tell apart lists with as many kinds of element as `listed` has.
        hold = (lambda n: f"[{n}]") if form.hold is listed else form.hold
        rows = [(n, hold(n)) for n in range(1000, 1000 + size)]
        places = ", ".join(["(%s, %s)"] * size)
        session.execute(f"INSERT INTO refs (id, value) VALUES {places}", sum(rows, ()))
    sexton.configure(db.url, ENTITY + link(form))
    if not create_advised_index(db, sexton):
        assert "[*]" in form.options
        assert db.server.family != "postgres"
        return
    add(db, dict(enumerate(form.decoys, 200)))
    sexton.run("install", "--yes").expect(0)
    if db.server.family == "sqlite":
        # A row that no longer agrees with the index is found only by a scan.
        [(index, definition)] = db.query(
            "SELECT name, sql FROM sqlite_schema WHERE sql LIKE 'CREATE INDEX % ON _refs_ %'"
        )
        db.execute(f'DROP INDEX "{index}"')
        db.execute(definition.rstrip(";") + " WHERE id <> 55")
        add(db, {55: form.hold(1)})
        db.execute("PRAGMA writable_schema = ON")
        db.execute("UPDATE sqlite_schema SET sql = %s WHERE name = %s", [definition, index])
        db.execute("PRAGMA writable_schema = RESET")
        assert sexton.run("erase", "user", form.name(1), *PURGE).changes["refs", "deleted"] == 1
        assert 55 in ids(db, "refs NOT INDEXED")
        return
    with db.connect() as session:
        session.execute("ANALYZE refs" if db.server.family == "postgres" else "ANALYZE TABLE refs")
    start = rows_read(db)
    sexton.run("erase", "user", form.name(10), "--dry-run")
    purge = sexton.run("erase", "user", form.name(1), *PURGE).expect(0)
    assert purge.changes["refs", "deleted"] == 1
    assert sexton.run("receipt", "user", form.name(1), "--json").json["verified"]
    read = rows_read(db) - start
    if db.server.family == "mysql":
        # Reading the catalog counts too, so the same is done with no rows to read.
        db.execute("DELETE FROM refs WHERE id >= 1000")
        start = rows_read(db)
        sexton.run("erase", "user", form.name(10), "--dry-run")
        sexton.run("erase", "user", form.name(2), *PURGE).expect(0)
        sexton.run("receipt", "user", form.name(2)).expect(0)
        read -= rows_read(db) - start
    assert read < size / 2


@pytest.mark.engines("mysql")
def test_a_guard_reads_only_the_claims_on_a_lists_elements(db, sexton):
    create(db, FORMS["list"], users=[1])
    sexton.configure(db.url, ENTITY + link(FORMS["list"], REMOVE))
    sexton.run("install", "--yes").expect(0)
    sexton.run("erase", "user", *range(1000, 1500), "--missing-ok", "--yes").expect(0)
    with db.connect() as session:

        def reads():
            return sum(int(n) for _, n in session.query("SHOW SESSION STATUS LIKE 'Handler_read%'"))

        start = reads()
        session.execute("INSERT INTO refs (id, value) VALUES (50, '[1, 2]')")
        assert reads() - start < 100


CHATS = {1: [1, 2, "1", None, 1.5, {"a": [1]}, 3], 2: [2, 10], 3: [1]}
REMOVE = ", on_delete: remove"


@pytest.mark.parametrize(("name", "max_tree"), [("list", 2), ("list-in-text", 100)])
def test_remove_drops_only_the_elements(db, sexton, name, max_tree):
    form = FORMS[name]
    create(db, form, users=())
    db.execute("DELETE FROM refs")
    db.execute("INSERT INTO users (id) VALUES (1), (2), (3), (10)")
    add(db, {n: json.dumps(members) for n, members in CHATS.items()})
    sexton.configure(
        db.url, f"{ENTITY}{link(form, REMOVE)}{ORPHANS}batch: {{max_tree: {max_tree}}}"
    )
    sexton.run("install", "--yes").expect(0)
    sexton.run("erase", "user", 1, "--yes").expect(0)
    db.execute("UPDATE refs SET value = '[10, 1, 2]' WHERE id = 3")
    assert_refused(db, "UPDATE refs SET value = '[2, 10, \"1\"]' WHERE id = 2")

    assert sexton.run("erase", "user", 1, 3, *PURGE).expect(0).changes["refs", "nullified"] >= 2
    assert values(db) == {1: [2, None, 1.5, {"a": [1]}], 2: [2, 10], 3: [10, 2]}
    assert_refused(db, "UPDATE refs SET value = '[10, 1, 2]' WHERE id = 3")
    assert sexton.run("receipt", "user", 1, "--json").expect(0).json["verified"]

    db.execute("UPDATE refs SET value = '[77, 10, 0, 78]' WHERE id = 2")
    db.execute("DELETE FROM refs WHERE id = 1")
    sexton.run("orphans", "scan").expect(0)
    sexton.run("orphans", "approve", "--all", "--yes")
    assert values(db) == {2: [10, 0], 3: [10, 2]}


EDITS = """
links:
  - {from: refs(value), to: users, tenant: org, path: "$.to[*].id", on_delete: remove}
  - {from: refs(value), to: users, tenant: org, path: "$.cc[*]", prefix: "a:", on_delete: remove}
  - {from: refs(value), to: users, tenant: org, path: "$.cc[*]", prefix: "b:", on_delete: remove}
  - {from: refs(value), to: users, tenant: org, path: $.by, on_delete: nullify}
  - {from: refs(value), to: users, tenant: org, path: $.owner}
entities: {user: {table: users, tenant: org}}
retention: [{name: old, table: refs, time: at, before: 2025-01-01}]
"""
MAIL = {"to": [{"id": 1}, {"id": 2}], "cc": ["a:1", "c:1", "b:1"], "by": 1, "owner": 2}
EDITED = {"to": [{"id": 2}], "cc": ["c:1"], "by": None, "owner": 2}


@pytest.mark.parametrize("archive", ["dir: cold", "table: history"])
def test_links_edit_one_value_together_within_a_tenant_and_in_archives(db, sexton, archive):
    db.execute("CREATE TABLE users (org INT, id INT, PRIMARY KEY (org, id))")
    db.execute("INSERT INTO users VALUES (5, 1), (5, 2), (6, 1), (6, 2)")
    for table in ("refs", "history"):
        db.execute(
            f"CREATE TABLE {table} (id INT PRIMARY KEY, org INT, value JSON, at TIMESTAMP NULL)"
        )
    add(db, {n: json.dumps({"owner": 1} if n % 10 == 3 else MAIL) for n in (1, 2, 3, 11, 12, 13)})
    db.execute("UPDATE refs SET org = CASE WHEN id IN (2, 12) THEN 6 ELSE 5 END")
    db.execute(f"UPDATE refs SET at = {OLD} WHERE id > 10")
    sexton.configure(
        db.url, f"{EDITS}tables: {{refs: {{archive: {{{archive}, on_erase: remove}}}}}}"
    )
    sexton.run("install", "--yes").expect(0)
    sexton.run("retain", "--yes").expect(0)
    sexton.run("erase", "user", 1, "--tenant", 5, *PURGE).expect(0)
    assert values(db) == {1: EDITED, 2: MAIL}
    assert sexton.run("receipt", "user", 1, "--tenant", 5, "--json").expect(0).json["verified"]
    db.execute("UPDATE refs SET value = %s WHERE id = 2", [json.dumps({**MAIL, "owner": 1})])
    assert_refused(db, "UPDATE refs SET org = 5 WHERE id = 2")
    if "table" in archive:
        assert values(db, "history") == {11: EDITED, 12: MAIL}
        return
    files = b"".join(gzip.decompress(f.read_bytes()) for f in sexton.folder.glob("cold/*/*.gz"))
    assert files.count(b"a:1") == 1
    sexton.run("archive", "restore", "cold", "--yes").expect(0)
    assert {n: value for n, value in values(db).items() if n > 10} == {11: EDITED, 12: MAIL}


def test_a_members_name_is_found_however_it_is_escaped(db, sexton):
    form = Form("TEXT", 'path: "$.ö/[*].ü"', lambda n: f'{{"ö/": [{{"ü": {n}}}]}}')
    create(db, form)
    names = [r"\u00f6/", r"\u00F6/", r"\u00f6\/", r"ö\/"]
    add(db, {20 + n: rf'{{"{name}": [{{"\u00fc": 1}}], "by": 2}}' for n, name in enumerate(names)})
    add(db, {30: r'{"\u00fc": 1}'})
    links = f"[{{from: refs(value), to: users, {form.options}{REMOVE}}},"
    sexton.configure(db.url, f"{ENTITY}links: [{{from: refs(value), to: users, path: $.ü}}]")
    assert create_advised_index(db, sexton)
    sexton.configure(db.url, f"{ENTITY}links: {links} {{from: refs(value), to: users, path: $.ü}}]")
    sexton.run("install", "--yes").expect(0)
    changes = sexton.run("erase", "user", 1, *PURGE).expect(0).changes
    assert (changes["refs", "nullified"], changes["refs", "deleted"]) == (5, 1)
    assert [values(db)[20 + n] for n in range(4)] == [{"ö/": [], "by": 2}] * 4
    assert_refused(db, "INSERT INTO refs (id, value) VALUES (50, %s)", r'{"\u00FC": 1}')


NOT_JSON = ['{"user": {"id": 1}', "", "[1,]", "{'user': 1}", "[" * 150 + "]" * 150 + "x", "01x"]


@pytest.mark.parametrize("path", ["$.user.id", "$[*]"])
@pytest.mark.parametrize("is_indexed", [False, True], ids=["scanned", "indexed"])
def test_a_value_that_is_not_json_is_counted_and_fails_no_write(db, sexton, path, is_indexed):
    form = Form("TEXT", f'path: "{path}"', listed if "*" in path else nested)
    create(db, form)
    policy = "retention: [{name: a, table: users, time: seen, before: 2025-01-01}]"
    sexton.configure(db.url, ENTITY + link(form) + ORPHANS)
    if is_indexed:
        create_advised_index(db, sexton)
    sexton.configure(db.url, ENTITY + link(form) + ORPHANS + policy)
    sexton.run("install", "--yes").expect(0)
    sexton.run("erase", "user", 2, "--yes").expect(0)
    add(db, dict(enumerate(NOT_JSON, 100)))
    add(db, {50: ' { "S\\"K:" : [ -1.5e3, "\\ud83d\\ude00", {}, [], null ] }\n'})
    counted = f"{len(NOT_JSON)} values of refs(value) are not valid JSON"
    for command in [
        ("erase", "user", 1, *PURGE),
        ("retain", "--yes"),
        ("orphans", "scan"),
        ["check"],
    ]:
        assert counted in str(sexton.run(*command).expect(0))
    assert ids(db) == {2, 3, 10, 50, 99, *range(100, 100 + len(NOT_JSON))}
    receipt = sexton.run("receipt", "user", 1, "--json")
    assert counted in receipt.stdout
    assert not receipt.json["verified"]


def test_the_deepest_form_fits_in_guards_views_and_batches(db, sexton):
    """SQLite parses at most 100 nested terms."""
    db.execute("CREATE TABLE users (org INT, id CHAR(36), PRIMARY KEY (org, id))")
    db.execute("CREATE TABLE refs (id INT PRIMARY KEY, value JSON, org INT DEFAULT 5, gone INT)")
    db.execute_many("INSERT INTO users VALUES (5, %s)", [[str(uuid_of(n))] for n in (1, 2)])
    one, two = ({"id": f"u/{uuid_of(n).hex}"} for n in (1, 2))
    rows = {1: {"by": one}, 2: {"to": [two, one]}, 3: {"cc": [one, two], "editor": one}}
    add(db, {n: json.dumps(value) for n, value in rows.items()})
    actions = {"by": "delete", "to[*]": "delete", "cc[*]": "remove", "editor": "nullify"}
    links = "".join(
        f'- {{from: refs(value), to: users, tenant: org, when: id > 0, path: "$.{path}.id",'
        f" prefix: u/, match: uuid, on_delete: {action}}}\n"
        for path, action in actions.items()
    )
    sexton.configure(
        db.url,
        f"entities: {{user: {{table: users, tenant: org}}}}\nlinks:\n{links}{ORPHANS}"
        "tables: {refs: {mark: gone, live_view: true}}",
    )
    user = ("user", uuid_of(1), "--tenant", 5)
    sexton.run("install", "--yes").expect(0)
    sexton.run("hold", "add", "user", uuid_of(2), "--tenant", 5, "--yes").expect(0)
    sexton.run("erase", *user, "--yes").expect(3)
    sexton.run("hold", "release", "user", uuid_of(2), "--tenant", 5, "--yes").expect(0)
    sexton.run("erase", *user, "--yes").expect(0)
    assert ids(db, "refs_live") == {3}
    assert sexton.run("orphans", "scan", "--json").expect(0).json["found"] == 0
    sexton.run("erase", *user, *PURGE).expect(0)
    assert values(db) == {3: {"cc": [two], "editor": {"id": None}}}
    for value in rows.values():
        assert_refused(db, "INSERT INTO refs (id, value) VALUES (9, %s)", json.dumps(value))


@forms("uuid", "list")
def test_a_subscriber_finds_another_services_id(fleet, form):
    table = f"CREATE TABLE users (id {form.key_type} PRIMARY KEY)"
    rows = f"INSERT INTO users VALUES ('{form.key(1)}'), ('{form.key(2)}')"
    users = fleet.add("users", "entities: {user: {table: users, grace: 0s}}", [table, rows])
    config = link(form).replace("to: users", "entity: user") + ORPHANS
    config += "retention: [{name: a, table: refs, time: at, before: 2025-01-01}]"
    table = f"CREATE TABLE refs (id INT PRIMARY KEY, value {form.type}, at TIMESTAMP NULL)"
    other = fleet.add("other", config, [table])
    add(other.db, {n: form.hold(n) for n in (1, 2)})
    fleet.settle()
    users.run("erase", "user", form.name(1))
    fleet.settle()
    assert ids(other.db) == {2}
    assert users.run("receipt", "user", form.name(1)).json["verified"]
    assert_refused(other.db, "INSERT INTO refs (id, value) VALUES (3, %s)", form.hold(1))

    add(other.db, {77: form.hold(77)})
    other.run("orphans", "scan")
    fleet.settle()
    [task] = other.run("orphans", "list").json["tasks"]
    assert len(task["samples"]) == 1
    users.run("hold", "add", "user", form.name(2))
    fleet.settle()
    other.db.execute(f"UPDATE refs SET at = {OLD}")
    other.run("retain")
    assert ids(other.db) == {2}


def test_init_proposes_them(db, sexton):
    db.execute("CREATE TABLE users (id INT PRIMARY KEY)")
    db.execute("CREATE TABLE devices (id CHAR(32) PRIMARY KEY)")
    array = "INT[]" if db.server.family == "postgres" else "JSON"
    db.execute(
        "CREATE TABLE jobs (id INT PRIMARY KEY, args JSON, label VARCHAR(20),"
        f" member_ids {array}, target VARCHAR(40), scores {array}, version VARCHAR(9))"
    )
    for n in range(1, 5):
        members = f"{{{n},1}}" if db.server.family == "postgres" else f"[{n}, 1]"
        db.execute(f"INSERT INTO users VALUES ({n})")
        db.execute(f"INSERT INTO devices VALUES ('{uuid_of(n).hex}')")
        db.execute(
            "INSERT INTO jobs VALUES (%s, %s, %s, %s, %s, %s, %s)",
            [n, nested(n), f"user:{n}", members, str(uuid_of(n)), members, f"v-{n}"],
        )
    draft = sexton.run("init", "--db", db.url, "--json").expect(0).json
    proposed = [
        line.split("  #")[1] for line in draft["config"].splitlines() if "from: jobs" in line
    ]
    assert sorted(proposed) == [
        ' - {from: jobs(args), to: users, path: "$.user.id", on_delete: delete}',
        ' - {from: jobs(label), to: users, prefix: "user:", on_delete: delete}',
        ' - {from: jobs(member_ids), to: users, path: "$[*]", on_delete: remove}',
        " - {from: jobs(target), to: devices, match: uuid, on_delete: delete}",
    ]
    sexton.configure(db.url, f"{ENTITY}links:\n" + "\n".join(sorted(proposed)[1:]))
    assert "jobs(args) at $.user.id may refer to users" in sexton.run("check").stdout
