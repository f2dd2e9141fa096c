"""What a release stored opens whole, and its deletions finish."""

import pytest

import released
from program import Program
from scripts import play_script
from servers import DatabaseError
from stepping import SteppedRun

pytestmark = pytest.mark.engines(*released.ENGINES)


def refuses(service, statement):
    with pytest.raises(DatabaseError, match="sexton"):
        service.db.execute(statement)


def expect_it_to_finish(fleet, users, orders):
    states = [users.standing("user", n)[0] for n in range(1, 10)]
    assert states == [
        "purged",
        "purged",
        "restored",
        "pending",
        "active",
        *["pending"] * 3,
        "active",
    ]
    assert users.db.query("SELECT entity_id FROM sexton_history") == [("1",)]
    refuses(users, "INSERT INTO users VALUES (2)")
    fleet.settle()
    assert users.ids("users") == [3, 4, 5, 7, 8, 9]
    assert orders.ids("orders_live") == orders.ids("orders", "NOT deleted") == [30, 50, 90]
    for user in (2, 6):
        receipt = users.run("receipt", "user", user).json
        assert receipt["verified"]
        assert receipt["services"]["orders"]["tables"]["orders"]["deleted"] == 1

    assert "lawsuit" in users.run("erase", "user", 5, code=3).stderr
    users.run("restore", "user", 4)
    users.run("erase", "user", 7, 8, "--purge")
    fleet.settle()
    assert orders.ids("orders") == orders.ids("orders", "NOT deleted") == [30, 40, 50, 90]
    assert users.run("audit", "user", 2).json["entries"][0]["operator_id"] == "ann"
    for each in (users, orders):
        each.run("audit", "--verify")
        assert not each.alerts()
        assert each.run("install").json["changes"] == []


@pytest.mark.parametrize("by_script", [False, True])
def test_format_2_with_deletions_holds_and_events_in_flight(fleet, by_script):
    users, orders = released.load(fleet, 2)
    for each in (orders, users):
        assert "sexton install" in each.run("status", code=2).stderr
        if by_script:
            play_script(each.db, each.sexton.run("install", "--print").expect(0).stdout)
        else:
            each.run("install")
    expect_it_to_finish(fleet, users, orders)


def test_the_guards_hold_at_every_step_and_an_upgrade_that_is_killed_goes_on(fleet, build):
    users, orders = released.load(fleet, 2)
    with Program(build / "tests/faulty-sexton", orders.sexton.folder) as faulty:
        for commits in range(1, 100):
            run = SteppedRun(faulty, command="install")
            for _ in range(commits):
                if not run.reach(lambda step: step.kind == "committed" and step.writing):
                    break
                refuses(orders, "INSERT INTO orders VALUES (41, 4, FALSE)")
                orders.db.execute("UPDATE orders SET user_id = user_id WHERE id = 90")
                run.advance()
            else:
                run.kill()
                continue
            break
    assert commits > 3
    users.run("install")
    expect_it_to_finish(fleet, users, orders)


@pytest.mark.engines("postgres")
def test_a_role_keeps_its_grants_on_the_tombstones(fleet):
    users, _ = released.load(fleet, 2)
    role = fleet.server.create_role()
    users.db.execute(f"GRANT SELECT ON sexton_tombstone TO {role.user}")
    users.run("install")
    with users.db.connect(role) as session:
        assert session.value("SELECT count(*) FROM sexton_tombstone") == 5
        assert session.value("SELECT count(*) FROM sexton_batch") == 6


@pytest.mark.engines("sqlite")
def test_a_new_subscriber_does_not_act_on_the_releases_events_for_an_id_in_use(fleet):
    users, orders = released.load(fleet, 2)
    for each in (users, orders):
        each.run("install")
    users.db.execute("INSERT INTO users VALUES (1)")
    fleet.settle()
    statements = ["CREATE TABLE points (id INT PRIMARY KEY)", "INSERT INTO points VALUES (1), (2)"]
    points = fleet.add("points", "links: [{from: points(id), entity: user}]", statements)
    fleet.settle()
    assert points.ids("points") == [1]
