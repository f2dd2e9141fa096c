"""Installing gives no role a right that it lacked, and halts no replica."""

import subprocess

import pytest

import servers
from servers import DatabaseError

CONFIG = """
entities: {user: {table: users, capture: true}}
tables: {users: {live_view: true}}
"""

RIGHTS = """
SELECT relname || ' ' || privilege_type FROM pg_class, aclexplode(relacl)
WHERE relname ~ '^sexton_' AND grantee = %s::regrole
UNION ALL SELECT proname FROM pg_proc, aclexplode(proacl)
WHERE prosecdef AND proname ~ '^sexton_' AND grantee <> proowner
"""


@pytest.fixture
def users(db, sexton):
    db.execute("CREATE TABLE users (id INT PRIMARY KEY, mail VARCHAR(20))")
    db.execute("INSERT INTO users VALUES (1, 'ann'), (2, 'bob'), (3, 'cy')")
    sexton.configure(db.url, CONFIG)


def psql(db, script):
    """Runs a script as psql does by default: it goes on after an error."""
    command = [db.server.program("psql"), "--no-psqlrc", "--quiet", db.url]
    return subprocess.run(command, input=script, capture_output=True, text=True, check=True).stderr


def rights(db, role):
    return {name for (name,) in db.query(RIGHTS, [role.user])}


def grant_by_default(db, role):
    db.execute(f"ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {role.user}")
    for kind in ("TABLES", "SEQUENCES", "FUNCTIONS"):
        db.execute(f"ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON {kind} TO {role.user}")


@pytest.mark.parametrize("table", ["users", "other"])
def test_a_live_view_is_read_only(db, sexton, users, table):
    db.execute("CREATE TABLE other (id INT PRIMARY KEY, mail VARCHAR(20))")
    sexton.configure(db.url, CONFIG.replace("{users: {live", f"{{{table}: {{live"))
    sexton.run("install", "--yes").expect(0)
    for write in ("DELETE FROM {}", "UPDATE {} SET mail = 'x'", "INSERT INTO {} VALUES (4, 'x')"):
        with pytest.raises(DatabaseError, match=r"view|not updatable|not insertable"):
            db.execute(write.format(f"{table}_live"))


@pytest.mark.engines("postgres", "mysql")
def test_a_live_view_keeps_column_grants(db, sexton, users):
    sexton.run("install", "--yes").expect(0)
    sexton.run("erase", "user", 1, "--yes").expect(0)
    role = db.server.create_role()
    with db.admin() as admin:
        admin.execute(f"GRANT SELECT ON users_live TO {role.user}")
        admin.execute(f"GRANT SELECT (id) ON users TO {role.user}")
        if db.server.family == "mysql":
            admin.execute(f"GRANT SELECT (target, row_key, is_root) ON sexton_claim TO {role.user}")
        with db.connect(role) as reader:
            with pytest.raises(DatabaseError, match=r"permission denied|lack rights"):
                reader.query("SELECT mail FROM users_live")
            admin.execute(f"GRANT SELECT ON users TO {role.user}")
            assert sorted(reader.query("SELECT mail FROM users_live")) == [("bob",), ("cy",)]


@pytest.mark.engines("postgres")
def test_a_live_view_keeps_row_security_and_uses_indexes(db, sexton, users):
    role = db.server.create_role()
    db.execute("ALTER TABLE users ENABLE ROW LEVEL SECURITY")
    db.execute("CREATE POLICY some_rows ON users USING (id < 3)")
    sexton.run("install", "--yes").expect(0)
    sexton.run("erase", "user", 1, "--yes").expect(0)
    db.execute(f"GRANT SELECT ON users, users_live TO {role.user}")
    # As older installations have it. The next install replaces the view, and keeps its grants.
    db.execute("CREATE OR REPLACE VIEW users_live AS SELECT * FROM users")
    db.execute("ALTER TABLE users ADD age INT")
    sexton.run("install", "--yes").expect(0)
    with db.connect(role) as reader:
        assert reader.query("SELECT id, age FROM users_live") == [(2, None)]
        reader.execute("SET enable_seqscan = off")
        assert "users_pkey" in str(reader.query("EXPLAIN SELECT * FROM users_live WHERE id = 2"))
    sexton.run("restore", "user", 1, "--yes").expect(0)
    sexton.run("uninstall", "--yes").expect(0)
    assert db.query("SELECT relname FROM pg_class WHERE relname ~ '^sexton_'") == []
    assert db.query("SELECT proname FROM pg_proc WHERE proname ~ '^sexton_'") == []


@pytest.mark.engines("mysql")
def test_a_live_view_tells_keys_apart_by_case(db, sexton):
    db.execute("CREATE TABLE users (id VARCHAR(9) COLLATE utf8mb4_bin PRIMARY KEY)")
    db.execute("CREATE TABLE notes (id INT PRIMARY KEY, who VARCHAR(9) COLLATE utf8mb4_general_ci)")
    db.execute("INSERT INTO users VALUES ('ann'), ('ANN')")
    db.execute("INSERT INTO notes VALUES (1, 'ann'), (2, 'ANN')")
    links = "links: [{from: notes(who), to: users}]"
    sexton.configure(db.url, CONFIG.replace("{users: {live", "{notes: {live") + links)
    sexton.run("install", "--yes").expect(0)
    sexton.run("erase", "user", "ann", "--yes").expect(0)
    assert db.query("SELECT id FROM notes_live") == [(2,)]


@pytest.mark.engines("postgres")
@pytest.mark.parametrize("way", ["command", "script"])
def test_default_privileges_are_revoked_and_later_grants_stay(db, sexton, users, way):
    def install():
        if way == "script":
            assert "ERROR" not in psql(db, sexton.run("install", "--print").expect(0).stdout)
        else:
            sexton.run("install", "--yes").expect(0)

    role = db.server.create_role()
    grant_by_default(db, role)
    install()
    assert rights(db, role) == set()
    db.execute(f"GRANT INSERT ON sexton_request TO {role.user}")
    db.execute(f"GRANT SELECT ON sexton_deleted, sexton_control TO {role.user}")
    install()
    assert rights(db, role) == {
        "sexton_request INSERT",
        "sexton_deleted SELECT",
        "sexton_control SELECT",
    }
    db.execute(f"GRANT SELECT ON users TO {role.user}")
    with db.connect(role) as app:
        app.execute("INSERT INTO sexton_request (entity_type, entity_id) VALUES ('user', '1')")
        assert app.value("SELECT count(*) FROM users_live") == 2


@pytest.mark.engines("postgres")
def test_an_older_installation_is_mended(db, sexton, users):
    web, app, cron = (db.server.create_role() for _ in range(3))
    sexton.run("install", "--yes").expect(0)
    # As an installation is that has never had its default privileges revoked.
    for table in db.tables():
        db.execute(f"COMMENT ON TABLE {table} IS NULL")
        db.execute(f"GRANT ALL ON {table} TO {web.user}")
    grant_by_default(db, web)
    db.execute(f"GRANT INSERT ON sexton_request TO {app.user}")
    db.execute(f"GRANT SELECT ON sexton_hold TO {cron.user}")
    db.execute(f"ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {cron.user}")

    result = sexton.run("install", "--yes", "--json").expect(0)
    assert [line for line in result.json["changes"] if "revoke" in line] == [
        f"revoke the default privileges of {web.user} on sexton_*"
    ]
    assert rights(db, web) == set()
    assert rights(db, app) == {"sexton_request INSERT"}
    assert rights(db, cron) == {"sexton_hold SELECT"}


@pytest.mark.engines("postgres")
def test_a_guard_calls_no_function_that_another_role_has_planted(db, sexton, users):
    sexton.run("install", "--yes").expect(0)
    sexton.run("erase", "user", 1, "--yes").expect(0)
    db.execute("CREATE FUNCTION concat(text, text, text) RETURNS text LANGUAGE sql AS 'SELECT $1'")
    with pytest.raises(DatabaseError, match="user 1 is deleted"):
        db.execute("UPDATE users SET id = 4 WHERE id = 1")


@pytest.mark.engines("postgres")
def test_a_subscriber_of_all_tables_goes_on(engine, sexton):
    settings = {"wal_level": "logical", "wal_retrieve_retry_interval": "50ms"}
    with servers.start(engine, settings) as server:
        db, replica = server.create_database(), server.create_database()
        for each in (db, replica):
            each.execute("CREATE TABLE users (id INT PRIMARY KEY, mail TEXT)")
        sexton.configure(db.url, CONFIG)
        script = sexton.run("install", "--print").expect(0).stdout
        with db.admin() as source, replica.admin() as sink:
            source.execute("CREATE PUBLICATION everything FOR ALL TABLES")
            source.execute("SELECT pg_create_logical_replication_slot('copy', 'pgoutput')")
            sink.execute(
                f"CREATE SUBSCRIPTION copy CONNECTION '{db.url_for(server.superuser)}'"
                " PUBLICATION everything WITH (create_slot = false, copy_data = false)"
            )

        def replicate(statement, ids):
            db.execute(statement)
            copied = "SELECT id FROM users ORDER BY id"
            servers.wait_until(lambda: replica.query(copied) == ids, "the subscriber has it")

        assert "everything" in sexton.run("install", "--yes").expect(3).stderr
        sexton.run("install", "--print").expect(3)
        assert "a publication would take in" in psql(db, script)
        assert db.tables() == ["public.users"]
        replicate("INSERT INTO users VALUES (1)", [(1,)])

        assert "ERROR" not in psql(replica, sexton.run("install", "--print-tables").stdout)
        sexton.run("install", "--yes", "--subscribers-ready").expect(0)
        sexton.run("erase", "user", 1, "--purge", "--yes").expect(0)
        replicate("INSERT INTO users VALUES (2)", [(2,)])
        sexton.run("install", "--yes").expect(0)


@pytest.mark.engines("recentpg")
def test_a_publication_of_a_schema_counts_only_for_that_schema(db, sexton, users):
    db.execute("CREATE SCHEMA ops")
    with db.admin() as admin:
        admin.execute("CREATE PUBLICATION some_tables FOR TABLES IN SCHEMA public")
    assert "some_tables" in sexton.run("install", "--yes").expect(3).stderr
    sexton.configure(db.url + "?options=-csearch_path%3Dops,public", CONFIG)
    sexton.run("install", "--yes").expect(0)
    assert db.query("SELECT tablename FROM pg_publication_tables") == [("users",)]
