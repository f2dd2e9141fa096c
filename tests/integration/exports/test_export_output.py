"""An export's formats, its secrets, its audit entry, and the same over HTTP."""

import csv
import io
import json
import subprocess
import zipfile

import pytest

from api import READER, Api, settings
from forum import Forum
from program import contents

CONFIG = "entities: {user: {table: users}}\nlinks: [{from: posts(user_id), to: users}]\n"
TEXTS = ["=1+1", " @SUM(A1)", "-2", "007", "1e5", "'x", 'a,"b"\r\nc', "é\x1b[31m 漢\\", "", None]


@pytest.fixture
def blog(db, sexton):
    db.execute("CREATE TABLE users (id INT PRIMARY KEY, mail VARCHAR(40), password_hash TEXT)")
    db.execute("CREATE TABLE posts (id INT PRIMARY KEY, user_id INT, body TEXT)")
    db.execute("INSERT INTO users VALUES (1, 'ada@example.com', 'a-hash')")
    db.execute_many("INSERT INTO posts VALUES (%s, 1, %s)", enumerate(TEXTS))
    sexton.configure(db.url, CONFIG)


def csv_rows(archive, name):
    return list(csv.reader(io.StringIO(archive.read(name).decode("utf-8-sig"), newline="")))


@pytest.mark.usefixtures("blog")
def test_a_zip_has_exact_json_and_csv_that_stays_text(sexton):
    whole = sexton.run("export", "user", 1).expect(0)
    assert whole.stdout.isascii()
    summary = sexton.run("export", "user", 1, "-o", "ada.zip", "--json").expect(0).json
    file = sexton.folder / "ada.zip"
    assert file.stat().st_mode & 0o777 == 0o600
    with zipfile.ZipFile(file) as archive:
        assert json.loads(archive.read("export.json")) == summary
        posts = json.loads(archive.read("tables/posts.json"))
        header, *rows = csv_rows(archive, "tables/posts.csv")
    assert summary["rows"] == {"users": 1, "posts": len(TEXTS)}
    assert posts == whole.json["tables"]["posts"]
    assert {row["id"]: row["body"] for row in posts} == dict(enumerate(TEXTS))
    assert header == ["id", "user_id", "body"]
    assert [body for _, _, body in sorted(rows)] == [*("'" + t for t in TEXTS[:6]), *TEXTS[6:9], ""]


def test_types(db, sexton):
    blob = {"postgres": "BYTEA"}.get(db.server.family, "BLOB")
    db.execute(
        "CREATE TABLE users (id BIGINT PRIMARY KEY, debt INT, price DECIMAL(8, 2),"
        f" ratio DOUBLE PRECISION, ok BOOLEAN, photo {blob}, born DATE)"
    )
    db.execute(
        "INSERT INTO users VALUES (9007199254740993, -5, 1.25, 0.5, TRUE, %s, '2000-01-02')",
        [b"\x00\xff"],
    )
    sexton.configure(db.url, "entities: {user: {table: users}}")
    sexton.run("export", "user", 9007199254740993, "-o", "a.zip").expect(0)
    with zipfile.ZipFile(sexton.folder / "a.zip") as archive:
        [row] = json.loads(archive.read("tables/users.json"))
        cells = csv_rows(archive, "tables/users.csv")[1]
    assert str(row.pop("price")) == "1.25"
    assert list(row.values()) == [9007199254740993, -5, 0.5, True, "AP8=", "2000-01-02"]
    assert cells[:4] == ["'9007199254740993", "-5", "1.25", "0.5"]


@pytest.mark.engines("sqlite")
def test_a_formula_stays_text_in_a_column_of_any_type(db, sexton):
    db.execute("CREATE TABLE users (id INT PRIMARY KEY, a DECIMAL(8, 2), b REAL, c INT, d BOOLEAN)")
    db.execute("INSERT INTO users VALUES (1, '=1+1', '=1+1', '=1+1', '=1+1')")
    sexton.configure(db.url, "entities: {user: {table: users}}")
    sexton.run("export", "user", 1, "-o", "a.zip").expect(0)
    with zipfile.ZipFile(sexton.folder / "a.zip") as archive:
        assert csv_rows(archive, "tables/users.csv")[1] == ["1", *["'=1+1"] * 4]


@pytest.mark.engines("sqlite")
def test_a_tables_name_cannot_leave_the_zips_folder(db, sexton):
    db.execute("CREATE TABLE users (id INT PRIMARY KEY)")
    db.execute("INSERT INTO users VALUES (1)")
    for name in ("../a", "..\\A"):
        db.execute(f'CREATE TABLE "{name}" ("=id" INT REFERENCES users)')
        db.execute(f'INSERT INTO "{name}" VALUES (1)')
    sexton.configure(db.url, "entities: {user: {table: users}}")
    sexton.run("export", "user", 1, "-o", "a.zip").expect(0)
    with zipfile.ZipFile(sexton.folder / "a.zip") as archive:
        assert csv_rows(archive, "tables/_._a.csv") == csv_rows(archive, "tables/_._A-2.csv")
        assert csv_rows(archive, "tables/_._a.csv") == [["'=id"], ["1"]]


@pytest.mark.usefixtures("blog")
def test_init_lists_secrets_and_an_export_leaves_them_out(db, sexton):
    assert "users(password_hash) looks secret" in sexton.run("export", "user", 1).stderr
    draft = sexton.run("init", "--db", db.url, "--entity", "users").expect(0).stdout
    (sexton.folder / "sexton.yaml").write_text(draft)
    env = {"DATABASE_URL": db.url}
    result = sexton.run("export", "user", 1, env=env).expect(0)
    assert result.json["tables"]["users"] == [{"id": 1, "mail": "ada@example.com"}]
    assert result.json["secret_columns"] == ["users.password_hash"]
    db.execute("ALTER TABLE users RENAME COLUMN password_hash TO pw")
    assert "a-hash" not in str(sexton.run("export", "user", 1, "--json", env=env).expect(2))
    assert "password_hash" in sexton.run("check", env=env).expect(3).stdout


@pytest.mark.engines("sqlite")
@pytest.mark.usefixtures("blog")
def test_no_file_is_overwritten_or_left_unfinished(sexton):
    sexton.run("export", "user", 1, "-o", "a.json").expect(0)
    assert json.loads((sexton.folder / "a.json").read_text())["rows"]["users"] == 1
    assert "never overwrites" in sexton.run("export", "user", 1, "-o", "a.json").expect(2).stderr
    sexton.run("export", "user", 1, "-o", "b.txt").expect(2)
    sexton.run("export", "user", 9, "-o", "b.zip").expect(3)
    sexton.run("export", "user", 1, "-o", "b.zip", env={"TMPDIR": "absent"}).expect(1)
    assert not list(sexton.folder.glob("b.*"))


@pytest.mark.engines("postgres", "mysql")
@pytest.mark.usefixtures("blog")
def test_a_reader_can_export_only_where_no_audit_is_due(db, sexton):
    login = db.server.create_role()
    grantee = login.user if db.server.family == "postgres" else f"'{login.user}'@'%'"
    everything = "ALL TABLES IN SCHEMA public" if db.server.family == "postgres" else f"{db.name}.*"

    def export():
        with db.admin() as admin:
            admin.execute(f"GRANT SELECT ON {everything} TO {grantee}")
        return sexton.run("export", "user", 1, "--db", db.url_for(login))

    export().expect(0)
    sexton.run("install", "--yes").expect(0)
    assert not export().expect(2).stdout
    sexton.run("export", "user", "--by", "mail", "ada@example.com", "--reason", "asked").expect(0)
    [entry] = sexton.run("audit", "user", 1, "--json").json["entries"]
    assert (entry["action"], entry["reason"]) == ("exported", "asked")


def test_memory_does_not_grow_with_the_rows(db, sexton):
    db.execute("CREATE TABLE users (id INT PRIMARY KEY)")
    db.execute("CREATE TABLE posts (id INT PRIMARY KEY, user_id INT, body TEXT)")
    db.execute("CREATE TABLE tags (post_id INT PRIMARY KEY)")
    db.execute("INSERT INTO users VALUES (1), (2)")
    db.execute("INSERT INTO posts VALUES (0, 1, %s)", ["x" * 1000])
    for power in range(15):
        db.execute(f"INSERT INTO posts SELECT id + {1 << power}, 1, body FROM posts")
    db.execute("INSERT INTO tags SELECT id FROM posts WHERE id % 1000 = 0")
    sexton.configure(db.url, CONFIG.replace("}]", "}, {from: tags(post_id), to: posts}]"))

    def peak_kilobytes(user):
        command = ["time", "-f%M", sexton.path, "export", "user", user, "-o", f"{user}.json"]
        done = subprocess.run(
            command,
            cwd=sexton.folder,
            env={"ASAN_OPTIONS": "quarantine_size_mb=0"},
            capture_output=True,
            check=True,
        )
        return int(done.stderr.split()[-1])

    assert peak_kilobytes("1") - peak_kilobytes("2") < 28_000
    tables = json.loads((sexton.folder / "1.json").read_text())["tables"]
    assert (len(tables["posts"]), len(tables["tags"])) == (1 << 15, 33)


@pytest.mark.engines("sqlite")
def test_look_up_and_export_over_http(db, sexton):
    Forum(db, sexton, settings())
    db.execute("UPDATE users SET name = 'ada@example.com' WHERE id = 1")
    api = Api(sexton)
    ada = {"entity": "user", "by": "name", "value": "ada@example.com"}
    assert api.post("/v1/lookup", **ada).expect(200).json["entity_id"] == "1"
    api.post("/v1/lookup", **{**ada, "value": "bob@example.com"}).expect(409, "no user has")
    api.post("/v1/export", **ada, id=2).expect(400)

    whole = api.post("/v1/export", key="k", **ada).expect(200).json
    assert whole["tables"] == sexton.run("export", "user", 1).json["tables"]
    zipped = api.post("/v1/export", entity="user", id=1, format="zip").expect(200)
    with zipfile.ZipFile(io.BytesIO(zipped.body)) as archive:
        assert json.loads(archive.read("tables/posts.json")) == whole["tables"]["posts"]

    api.post("/v1/holds", **ada, reason="case").expect(200)
    listed = {"entity": "user", "by": "name", "values": [ada["value"]]}
    api.post("/v1/deletions", **listed, reason="asked").expect(409, "case")
    api.post("/v1/holds/release", **ada).expect(200)
    api.send("POST", "/v1/deletions/preview", json.dumps(listed), READER).expect(403)
    api.post("/v1/deletions", key="d", **listed, reason="from ada@example.com").expect(202)
    assert api.state(1) == "pending"

    api.process.terminate()
    stored = {name: rows for name, rows in contents(db).items() if "sexton_" in name}
    assert "example.com" not in str(stored) + api.log.read_to_end()
    assert "support" in str(db.query("SELECT * FROM sexton_audit WHERE action = 'exported'"))
