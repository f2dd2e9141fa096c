"""Two tenants that share IDs, across services."""

import json

import jsonschema
import pytest

from api import Api, eventually, settings
from blog import hook
from fleet import event
from program import ROOT
from servers import DatabaseError
from servers.receiver import Receiver

SCHEMA = json.loads((ROOT / "docs/events.schema.json").read_text())
USERS = [
    "CREATE TABLE users (tenant_id VARCHAR(9), id INT, seen DATE, PRIMARY KEY (tenant_id, id))",
    "INSERT INTO users VALUES ('A', 7, '2020-01-01'), ('B', 7, NULL), ('B', 8, NULL)",
]
OWNER = "entities: {user: {table: users, tenant: tenant_id, grace: 0s}}\n"
ORDERS = [
    "CREATE TABLE orders (tenant_id VARCHAR(9), id INT, user_id INT, PRIMARY KEY (tenant_id, id))",
    "INSERT INTO orders VALUES ('A', 1, 7), ('B', 1, 7), ('B', 2, 8)",
]
LINK = "links: [{from: orders(user_id), entity: user, tenant: tenant_id}]\n"
BARE_LINK = "links: [{from: orders(user_id), entity: user}]\n"
sqlite_only = pytest.mark.engines("sqlite")


def rows(service, table="orders"):
    return sorted(f"{a}{b}" for a, b in service.db.query(f"SELECT tenant_id, id FROM {table}"))


def state(service, tenant, user=7):
    return service.run("status", "user", user, "--tenant", tenant).json["state"]


def test_the_tenant_travels_with_a_deletion_and_with_what_it_takes(fleet):
    users = fleet.add("users", OWNER, USERS)
    order = "entities: {order: {table: orders, tenant: tenant_id}}\n"
    orders = fleet.add("orders", order + LINK, ORDERS)
    parcels = [
        "CREATE TABLE parcels (id INT PRIMARY KEY, org VARCHAR(9), order_id INT)",
        "INSERT INTO parcels VALUES (1, 'A', 1), (2, 'B', 1)",
    ]
    link = "links: [{from: parcels(order_id), entity: order, tenant: org}]"
    shipping = fleet.add("shipping", link, parcels)
    fleet.settle()
    users.run("erase", "user", 7, "--tenant", "A")
    fleet.settle()
    assert (rows(orders), shipping.ids("parcels")) == (["B1", "B2"], [2])
    assert (state(orders, "A"), state(orders, "B")) == ("purged", "active")
    assert users.run("receipt", "user", 7, "--tenant", "A").json["verified"]
    shipping.db.execute("INSERT INTO parcels VALUES (3, 'B', 1)")
    with pytest.raises(DatabaseError, match="sexton:"):
        shipping.db.execute("INSERT INTO parcels VALUES (4, 'A', 1)")
    for each in fleet.events():
        jsonschema.validate(each, SCHEMA)
        if "entityId" in each:
            assert (each["tenantId"], each["tenantScoped"]) == ("A", True)


@sqlite_only
def test_one_batch_carries_several_tenants(fleet):
    users, orders = fleet.add("users", OWNER, USERS), fleet.add("orders", LINK, ORDERS)
    fleet.settle()
    users.db.execute(
        "INSERT INTO sexton_request (entity_type, tenant_id, entity_id)"
        " VALUES ('user', 'A', '7'), ('user', 'B', '8')"
    )
    fleet.settle()
    assert rows(orders) == ["B1"]
    assert any(each["eventType"] == "EventBatch" for each in fleet.events())
    users.run("receipt", "user", 8, "--tenant", "B")


def test_a_link_without_a_tenant_refuses_until_it_has_one(fleet):
    users, orders = fleet.add("users", OWNER, USERS), fleet.add("orders", BARE_LINK, ORDERS)
    assert "tenant: tenant_id" in orders.run("check").stdout
    fleet.settle()
    users.run("erase", "user", 8, "--tenant", "B")
    fleet.settle()
    status = users.run("status", "user", 8, "--tenant", "B").json
    assert status["state"] == "blocked"
    assert "has no `tenant`" in status["waiting"]["for"]
    assert rows(orders) == ["A1", "B1", "B2"]
    orders.db.execute("INSERT INTO orders VALUES ('A', 2, 8)")

    orders.configure(LINK)
    orders.run("install")
    fleet.settle()
    assert rows(orders) == ["A1", "A2", "B1"]
    users.run("receipt", "user", 8, "--tenant", "B")
    assert not orders.alerts()


@sqlite_only
def test_another_producer_must_name_the_tenant(fleet):
    orders = fleet.add("orders", "entities: {user: {grace: 0s}}\n" + LINK, ORDERS)
    fleet.settle()
    fleet.send(event("EntityDeleted", 8), event("EntityDeleted", 7, tenantId="B"))
    fleet.settle()
    assert rows(orders) == ["A1", "B2"]
    assert "no tenantId" in orders.run("dead-letters", "list").stdout


def test_a_label_keeps_even_an_irrevocable_deletion_from_another_tenant(fleet):
    orders = fleet.add("orders", "entities: {user: {grace: 0s}}\n" + BARE_LINK, ORDERS)
    fleet.settle()
    fleet.send(
        event("EntityDeleted", 7, tenantId="A", irrevocable=True),
        event("EntityDeleted", 8, tenantId="B", irrevocable=True),
    )
    fleet.settle()
    assert rows(orders) == ["A1", "B1"]
    assert state(orders, "A") == "blocked"


@sqlite_only
def test_retention_announces_the_tenant_and_a_hold_stays_in_its_own(fleet):
    policy = "retention: [{name: old, table: users, time: seen, before: 2025-01-01}]"
    users, orders = fleet.add("users", OWNER + policy, USERS), fleet.add("orders", LINK, ORDERS)
    fleet.settle()
    users.run("hold", "add", "user", 7, "--tenant", "B")
    users.run("retain")
    fleet.settle()
    assert rows(orders) == ["B1", "B2"]
    assert orders.run("status", "user", 7, "--tenant", "B").json["held"]


def test_an_orphan_is_a_row_whose_user_is_missing_in_its_own_tenant(fleet):
    fleet.add("users", OWNER, USERS)
    orders = fleet.add("orders", LINK + "orphans: {observe: 0s, max_share: 1}", ORDERS)
    orders.db.execute("INSERT INTO orders VALUES ('A', 2, 8)")
    orders.run("orphans", "scan")
    fleet.settle()
    (task,) = orders.run("orphans", "list").json["tasks"]
    assert "8 of tenant A" in json.dumps(task["samples"])
    orders.run("orphans", "approve", "--all", "--max-time", "1s")
    fleet.settle()
    assert rows(orders) == ["A1", "B1", "B2"]
    for each in fleet.events():
        jsonschema.validate(each, SCHEMA)


@sqlite_only
def test_a_webhook_hears_the_tenant_in_the_owner_and_in_a_subscriber(fleet):
    with Receiver() as receiver:
        target = f"targets: [{hook(receiver, 'users', 'entity: user, data: [tenant]')}]"
        users = fleet.add("users", OWNER + target, USERS)
        fleet.add("orders", LINK + target, ORDERS)
        fleet.settle()
        users.run("erase", "user", 7, "--tenant", "B")
        fleet.settle()
    events = [call.event for call in receiver.calls]
    assert {each["metadata"]["sourceService"] for each in events} == {"users", "orders"}
    assert {(each["tenantId"], each["entityId"], each["data"]["tenant"]) for each in events} == {
        ("B", "7", "B")
    }


@sqlite_only
def test_the_routes_take_the_tenant(db, sexton):
    for statement in USERS:
        db.execute(statement)
    sexton.configure(db.url, OWNER + settings())
    sexton.run("install", "--yes").expect(0)
    api = Api(sexton)
    api.post("/v1/deletions", entity="user", ids=[7]).expect(400, "needs its tenant")
    api.post("/v1/deleted", entity="user", ids=[7]).expect(400, "needs its tenant")
    hold = api.post("/v1/holds", entity="user", tenant="B", id=7).expect(200).json["hold"]
    assert (hold["tenant_id"], hold["entity_id"]) == ("B", "7")
    api.post("/v1/deletions/preview", entity="user", tenant="B", ids=[7]).expect(409)
    api.post("/v1/deletions", entity="user", tenant="A", ids=[7]).expect(202)
    subject = {"entity": "user", "tenant": "A", "id": 7}
    eventually(lambda: api.get("/v1/entity", **subject).json["state"] == "purged")
    assert api.get("/v1/entity/receipt", **subject).expect(200).json["tenant_id"] == "A"
    assert api.post("/v1/deleted", entity="user", tenant="A", ids=[7]).json == {"deleted": ["7"]}
    assert api.post("/v1/deleted", entity="user", tenant="B", ids=[7]).json == {"deleted": []}
