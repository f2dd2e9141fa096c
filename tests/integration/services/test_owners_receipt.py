"""The owner's receipt says only what the other services have reported."""

import pytest

from api import Api, eventually, settings
from blog import hook
from servers.receiver import Receiver

pytestmark = pytest.mark.engines("sqlite", "postgres")


def lender(fleet, action="restrict", entity="user"):
    return fleet.add(
        "credit",
        f"links: [{{from: loans(user_id), entity: {entity}, on_delete: {action}}}]",
        ["CREATE TABLE loans (id INT PRIMARY KEY, user_id INT)", "INSERT INTO loans VALUES (1, 1)"],
    )


def test_it_names_a_service_that_was_retired_until_that_comes_back(fleet):
    users, orders = fleet.users(), fleet.orders()
    fleet.settle()
    users.run("erase", "user", 1)
    users.run("stream", "retire", "orders")
    fleet.settle(users)
    refused = users.run("receipt", "user", 1, code=3)
    assert "service orders may still have" in refused.stderr
    assert not refused.json["verified"]
    orders.run("stream", "rewind")
    fleet.settle()
    receipt = users.run("receipt", "user", 1).json
    assert receipt["verified"]
    assert receipt["services"]["orders"]["tables"]["orders"]["deleted"] == 3


def test_it_names_a_delivery_that_a_subscriber_discarded(fleet):
    with Receiver() as receiver:
        users = fleet.users()
        orders = fleet.orders(f"targets: [{hook(receiver, 'crm', 'entity: user')}]")
        fleet.settle()
        receiver.answer = lambda call: 500 if b"Purged" in call.body else 200
        users.run("erase", "user", 1)
        fleet.settle()
        orders.run("deliveries", "discard", "--target", "crm")
        fleet.settle()
        assert 'target "crm" was discarded' in users.run("receipt", "user", 1, code=3).stderr


def test_it_names_a_restrict_row_that_outlived_the_user_two_services_away(fleet):
    users = fleet.users("grace: 0s, capture: true")
    fleet.orders()
    credit = lender(fleet, entity="order")
    credit.db.execute("UPDATE loans SET user_id = 10")
    fleet.settle()
    users.db.execute("DELETE FROM users")
    fleet.settle()
    assert "service credit may still have" in users.run("receipt", "user", 1, code=3).stderr
    assert users.run("receipt", "user", 2).json["verified"]
    credit.db.execute("DELETE FROM loans")
    users.run("erase", "user", 1, "--purge")
    fleet.settle()
    assert users.run("receipt", "user", 1).json["verified"]


def test_it_lists_what_a_subscriber_keeps(fleet):
    users, _ = fleet.users(), lender(fleet, "keep")
    fleet.settle()
    users.run("erase", "user", 1, 2)
    fleet.settle()
    (kept,) = users.run("receipt", "user", 1).json["kept"]
    assert "service credit: rows of loans" in kept
    assert users.run("receipt", "user", 2).json["kept"] == []


def test_it_lists_a_file_that_a_subscriber_kept(fleet, tmp_path):
    uploads = tmp_path / "uploads"
    uploads.mkdir()
    for name in ("1.png", "2.png", "shared"):
        (uploads / name).touch()
    users = fleet.users()
    fleet.add(
        "media",
        f"""links: [{{from: photos(user_id), entity: user}}]
targets:
  - {{name: avatars, entity: user, folder: {uploads}, keys: "{{id}}.png"}}
  - {{name: photos, table: photos, folder: {uploads}, keys: "{{path}}"}}""",
        [
            "CREATE TABLE photos (id INT PRIMARY KEY, user_id INT, path TEXT)",
            "INSERT INTO photos VALUES (1, 1, 'shared'), (2, 2, 'shared')",
        ],
    )
    fleet.settle()
    users.run("erase", "user", 1)
    fleet.settle()
    assert sorted(each.name for each in uploads.iterdir()) == ["2.png", "shared"]
    (kept,) = users.run("receipt", "user", 1).json["kept"]
    assert 'service media: files in target "photos"' in kept


def test_it_is_not_verified_beside_a_service_that_misspells_the_entity(fleet):
    users, _ = fleet.users(), lender(fleet, "delete", "usr")
    fleet.settle()
    users.run("erase", "user", 1)
    fleet.settle()
    (doubt,) = users.run("receipt", "user", 1).json["not_checked"]
    assert 'service credit, which refers to "usr"' in doubt


@pytest.mark.parametrize("asked_in", ["users", "shipping"])
def test_erasing_again_finds_late_rows_in_every_service(fleet, asked_in):
    users, _, shipping = fleet.users(), fleet.orders(), fleet.shipping()
    shipping.edit("links:", "guards: false\nlinks:")
    shipping.run("install")
    fleet.settle()
    users.run("erase", "user", 1)
    fleet.settle()
    shipping.db.execute("INSERT INTO parcels VALUES (5, '10')")
    shipping.run("receipt", "order", 10, code=3)
    if asked_in == "users":
        users.run("erase", "user", 1, "--purge")
    else:
        shipping.run("erase", "order", 20, "--purge", code=3)
        shipping.run("erase", "order", 10, "--purge")
    fleet.settle()
    assert shipping.ids("parcels") == [3, 4]
    assert shipping.run("receipt", "order", 10).json["tables"]["parcels"]["deleted"] == 2
    receipt = users.run("receipt", "user", 1).json
    assert receipt["tables"]["users"]["deleted"] == 1
    reported = receipt["services"]["shipping"]["tables"]["parcels"]["deleted"]
    assert reported == (3 if asked_in == "users" else 2)


def test_after_a_restore_no_subscriber_is_shown_as_marked(fleet):
    users, orders = fleet.users("grace: 7d", settings()), fleet.orders()
    fleet.settle()
    users.run("erase", "user", 1)
    fleet.settle()
    api = Api(users.sexton)

    def of_orders():
        steps = api.get("/v1/entity/timeline", entity="user", id=1).json["steps"]
        return [each["step"] for each in steps if each["service"] == "orders"]

    assert of_orders() == ["marked"]
    users.run("restore", "user", 1)
    assert of_orders() == ["waiting"]
    fleet.settle(orders)
    eventually(lambda: of_orders() == ["restored"])


def test_it_is_not_verified_if_a_subscriber_had_its_guards_off(fleet):
    users, orders = fleet.users(), fleet.orders()
    fleet.settle()
    orders.run("guards", "off")
    users.run("erase", "user", 1)
    fleet.settle()
    assert "its guards are off" in str(users.run("receipt", "user", 1).json["not_checked"])
