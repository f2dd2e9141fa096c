"""Guards have an error code, and never fail a write that has nothing to do with a deletion."""

import sqlite3

import pytest

from servers import DatabaseError

CONFIG = """
entities: {user: {table: users}}
links: [{from: posts(user_id), to: users}]
"""
PARTITIONED = "CREATE TABLE posts (id INT, user_id INT) PARTITION BY LIST (id)"


def create_tables(db, posts="CREATE TABLE posts (id INT PRIMARY KEY, user_id INT)"):
    db.execute("CREATE TABLE users (id INT PRIMARY KEY)")
    db.execute(posts)
    db.execute("INSERT INTO users VALUES (1), (2)")


def install_and_erase(sexton, url, *more):
    sexton.configure(url, CONFIG)
    sexton.run("install", "--yes").expect(0)
    sexton.run("erase", "user", 1, "--yes", *more).expect(0)


def assert_guarded(db, row):
    db.execute(f"INSERT INTO posts VALUES ({row}, 2)")
    with pytest.raises(DatabaseError, match="sexton: "):
        db.execute(f"INSERT INTO posts VALUES ({row + 1}, 1)")


def test_a_refusal_has_a_code(db, sexton):
    create_tables(db)
    install_and_erase(sexton, db.url)
    with pytest.raises(DatabaseError) as caught:
        db.execute("INSERT INTO posts VALUES (1, 1)")
    if db.server.family == "postgres":
        assert caught.value.sqlstate == "23S01"
        assert isinstance(caught.value, db.driver.IntegrityError)
    elif db.server.family == "mysql":
        assert caught.value.args[0] == 30001
    else:
        assert caught.value.sqlite_errorcode == sqlite3.SQLITE_CONSTRAINT_TRIGGER


@pytest.mark.engines("postgres")
@pytest.mark.parametrize("is_partitioned", [False, True])
def test_copy_is_guarded(db, sexton, is_partitioned):
    if is_partitioned:
        create_tables(db, PARTITIONED)
        db.execute("CREATE TABLE rest PARTITION OF posts DEFAULT")
    else:
        create_tables(db)
    install_and_erase(sexton, db.url)

    def copy(table, users):
        with db.driver.cursor().copy(f"COPY {table} FROM STDIN") as rows:
            for number, user in enumerate(users):
                rows.write_row((number, user))

    for table in ["posts", "rest"] if is_partitioned else ["posts"]:
        with pytest.raises(DatabaseError, match="user 1 is deleted"):
            copy(table, [2] * 500 + [1] + [2] * 500)
    copy("posts", [2] * 1000)
    assert db.value("SELECT count(*) FROM posts") == 1000


@pytest.mark.engines("postgres")
def test_a_bulk_insert_fires_one_trigger_once(db, sexton):
    deferred = "user_id INT REFERENCES users ON DELETE CASCADE INITIALLY DEFERRED"
    create_tables(db, f"CREATE TABLE posts (id INT, {deferred})")
    install_and_erase(sexton, db.url)
    insert = "INSERT INTO posts SELECT n, 2 FROM generate_series(1, 100) n"
    [plan] = db.value(f"EXPLAIN (ANALYZE, FORMAT JSON) {insert}")
    assert [each["Calls"] for each in plan["Triggers"] if "sexton" in each["Trigger Name"]] == [1]


@pytest.mark.engines("postgres")
@pytest.mark.parametrize("by_default", [False, True])
def test_the_owner_can_add_a_partition(db, sexton, by_default):
    create_tables(db, PARTITIONED)
    first, second = db.server.create_role(), db.server.create_role()
    if by_default:
        db.execute(f"ALTER DEFAULT PRIVILEGES GRANT EXECUTE ON FUNCTIONS TO {first.user}")
    for number, owner in ((10, first), (20, second)):
        with db.admin() as admin:
            admin.execute(f"GRANT {owner.user} TO {db.server.owner.user}")
            admin.execute(f"GRANT CREATE ON SCHEMA public TO {owner.user}")
            admin.execute(f"ALTER TABLE posts OWNER TO {owner.user}")
        install_and_erase(sexton, db.url)
        with db.connect(owner) as session:
            values = f"FOR VALUES IN ({number}, {number + 1})"
            session.execute(f"CREATE TABLE posts_{number} PARTITION OF posts {values}")
            assert_guarded(session, number)


@pytest.mark.engines("postgres", "mysql")
def test_an_open_session_is_guarded_after_a_column_is_widened(db, sexton):
    create_tables(db)
    install_and_erase(sexton, db.url)
    for row, wider in ((10, None), (20, "BIGINT"), (30, "INT")):
        change = "ALTER user_id TYPE" if db.server.family == "postgres" else "MODIFY user_id"
        if wider:
            db.execute(f"ALTER TABLE posts {change} {wider}")
        assert_guarded(db, row)
        db.execute("UPDATE posts SET user_id = 2")
        with pytest.raises(DatabaseError, match="sexton: "):
            db.execute("UPDATE posts SET user_id = 1")


def account_with_a_role(db, admin):
    """A user whose rights all come through its default role."""
    login = db.server.create_role()
    role = f"{login.user}_rights"
    admin.execute(f"CREATE ROLE {role}")
    admin.execute(f"GRANT ALL ON {db.name}.* TO {role}")
    admin.execute(f"GRANT {role} TO {login.user}")
    word = "FOR" if db.server.engine == "mariadb" else "TO"
    admin.execute(f"SET DEFAULT ROLE {role} {word} {login.user}")
    return login, role


@pytest.mark.engines("mysql")
def test_the_installer_has_its_rights_through_a_role(db, sexton):
    create_tables(db)
    with db.admin() as admin:
        login, _ = account_with_a_role(db, admin)
    install_and_erase(sexton, db.url_for(login))
    assert_guarded(db, 10)
    assert db.query("SELECT entity_id FROM sexton_deleted") == [("1",)]
    assert sexton.run("install", "--json").expect(0).json["changes"] == []


@pytest.mark.engines("mariadb")
def test_rights_that_are_split_between_a_user_and_its_role_are_refused(db, sexton):
    create_tables(db)
    with db.admin() as admin:
        login, role = account_with_a_role(db, admin)
        admin.execute(f"REVOKE TRIGGER ON {db.name}.* FROM {role}")
        admin.execute(f"GRANT TRIGGER ON {db.name}.* TO {login.user}")
    sexton.configure(db.url_for(login), CONFIG)
    assert "neither has enough" in sexton.run("install", "--yes").expect(2).stderr
    db.execute("INSERT INTO posts VALUES (1, 1)")


@pytest.mark.engines("mysql")
def test_a_dropped_definer_is_found_and_replaced(db, sexton):
    create_tables(db)
    login = db.server.create_role()
    with db.admin() as admin:
        admin.execute(f"GRANT ALL ON {db.name}.* TO {login.user}")
        install_and_erase(sexton, db.url_for(login))
        sexton.configure(db.url, CONFIG)
        assert sexton.run("install", "--json").expect(0).json["changes"] == []
        admin.execute(f"DROP USER {login.user}")
    found = sexton.run("check")
    assert found.code != 0
    assert f"definer {login.user}@" in str(found)
    assert f"definer {login.user}@" in str(sexton.run("status"))
    sexton.run("install", "--yes").expect(0)
    assert_guarded(db, 10)
    assert "definer" not in str(sexton.run("check").expect(0))


@pytest.mark.engines("mariadb")
def test_a_purge_aborts_no_snapshot_of_another_user(db, sexton):
    create_tables(db)
    sexton.configure(db.url, CONFIG)
    sexton.run("install", "--yes").expect(0)
    with db.connect() as writer:
        writer.execute("SET innodb_snapshot_isolation = ON")
        writer.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT")
        sexton.run("erase", "user", 1, "--purge", "--yes").expect(0)
        writer.execute("INSERT INTO posts VALUES (1, 2)")
        writer.execute("INSERT INTO users VALUES (3)")
        writer.execute("COMMIT")
    assert db.query("SELECT id FROM posts") == [(1,)]


@pytest.mark.engines("sqlite")
def test_an_id_that_is_handed_out_while_the_guards_are_off_is_the_newcomers(db, sexton):
    db.execute("CREATE TABLE users (id INTEGER PRIMARY KEY)")
    db.execute("CREATE TABLE posts (id INT PRIMARY KEY, user_id INT)")
    db.execute("INSERT INTO users VALUES (1)")
    install_and_erase(sexton, db.url, "--purge")
    sexton.run("guards", "off").expect(0)
    db.execute("INSERT INTO users DEFAULT VALUES")
    db.execute("INSERT INTO posts VALUES (1, 1)")
    sexton.run("guards", "on").expect(0)
    db.execute("INSERT INTO posts VALUES (2, 1)")
    assert db.value("SELECT count(*) FROM posts JOIN users ON users.id = user_id") == 2


@pytest.mark.engines("postgres")
def test_a_database_that_is_named_for_tests_is_reset_unless_it_has_a_hold(server, sexton):
    with server.create_database("shop_test") as db:
        create_tables(db)
        install_and_erase(sexton, db.url)
        db.execute("UPDATE sexton_deletion SET deleted_at = '2020-01-01'")
        sexton.run("reset", "--yes", "--db", db.url).expect(0)
        sexton.run("hold", "add", "user", 2).expect(0)
        sexton.run("reset", "--yes", "--db", db.url).expect(3)
        sexton.run("reset", "--yes", "--db", db.url, "--force", "shop_test").expect(0)
        assert db.value("SELECT count(*) FROM sexton_hold") == 0


@pytest.mark.engines("sqlite")
def test_a_subscribers_late_entity_is_erased_in_the_next_service_too(fleet):
    users, orders, shipping = fleet.users(), fleet.orders(), fleet.shipping()
    fleet.settle()
    users.run("erase", "user", 1)
    fleet.settle()
    orders.run("guards", "off")
    orders.db.execute("INSERT INTO orders VALUES (13, 1, 0)")
    shipping.db.execute("INSERT INTO parcels VALUES (5, '13')")
    orders.run("guards", "on")
    fleet.settle()
    assert orders.ids("orders") == [20]
    assert shipping.ids("parcels") == [3, 4]
    assert orders.standing("user", 1) == users.standing("user", 1) == ("purged", [])
