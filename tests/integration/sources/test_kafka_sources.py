"""Sources on a real Kafka broker, with a real Debezium."""

import json

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewTopic

import servers
from change_events import Message, publish
from fleet import Fleet
from servers import Debezium, wait_until


def outcomes(service, topic):
    counts = service.run("status").json["sources"][topic]["outcomes"]
    return {name: count for name, count in counts.items() if count}


def test_cloud_events_in_both_modes(build, tmp_path, shared_server, kafka):
    topic = kafka.new_topic_name()
    source = f"{{topic: {topic}, format: cloudevents, entity: user, when: {{/type: closed}}}}"
    event = {"specversion": "1.0", "id": "a", "source": "/accounts", "type": "closed"}

    def binary(data, **attributes):
        return Message(data, headers={f"ce_{k}": v for k, v in {**event, **attributes}.items()})

    with Fleet(build / "sexton", tmp_path, shared_server("sqlite"), kafka) as fleet:
        orders = fleet.orders(f"sources: [{source}]", "user: {grace: 0s}")
        orders.run("agent", "--once")
        assert "no such topic" in orders.alerts()
        assert topic not in kafka.admin().list_topics(timeout=60).topics

        kafka.ask("create_topics", [NewTopic(topic, 2)])
        other = binary(b"\x00 not JSON", type="renamed", subject="2")
        publish(fleet, topic, {**event, "subject": "1"}, binary(None, subject="1"), other, None)
        orders.run("agent", "--once")
        expected = {"deleted": 1, "repeated": 1, "unmatched": 1, "null_payload": 1}
        assert outcomes(orders, topic) == expected
        assert (orders.ids("orders"), orders.alerts()) == ([20], "")

        publish(fleet, topic, binary({"user": 2}, id="b"))
        orders.run("agent", "--once")
        publish(fleet, topic, other, other)
        kafka.ask("delete_records", [TopicPartition(topic, 0, 6)])
        orders.edit("when:", "id: /data/user, when:")
        assert orders.run("dead-letters", "replay", "--all").json["replayed"] == 1
        assert "has not been read" in orders.run("purge", code=3).stdout
        assert "has dropped" in orders.alerts()
        orders.run("stream", "rewind")
        orders.run("agent", "--once")
        assert (orders.ids("orders"), orders.alerts()) == ([], "")


@pytest.fixture
def logical_postgres():
    with servers.start("postgres", {"wal_level": "logical"}) as server:
        yield server


def test_debezium(build, tmp_path, logical_postgres, kafka):
    """The owner reads a topic with schemas, and a service that only links reads one without."""
    wrapped, bare = kafka.new_topic_name(), kafka.new_topic_name()
    plain_json = {
        f"{part}.converter{key}": value
        for part in ("key", "value")
        for key, value in [("", Debezium.JSON_CONVERTER), (".schemas.enable", "false")]
    }
    tables = {"table.include.list": "public.users"}
    connectors = {wrapped: tables, bare: {**tables, **plain_json}}
    topic, mail_topic = f"{wrapped}.public.users", f"{bare}.public.users"

    with Fleet(build / "sexton", tmp_path, logical_postgres, kafka) as fleet:
        users = fleet.add(
            "users",
            "guards: false\nentities: {user: {table: users, grace: 0s}}\n"
            "tables: {users: {mark: deleted_at}}\nlinks: [{from: posts(user_id), to: users}]\n"
            f"sources: [{{topic: {topic}, format: debezium, entity: user}}]",
            [
                "CREATE TABLE users (id BIGINT PRIMARY KEY, mail TEXT NOT NULL,"
                " deleted_at TIMESTAMP)",
                "CREATE TABLE posts (id INT PRIMARY KEY, user_id BIGINT)",
                "INSERT INTO users SELECT n, 'someone', NULL FROM generate_series(1, 5) n",
                "INSERT INTO users VALUES (6, 'someone', '2020-01-01')",
                "INSERT INTO posts SELECT n, n FROM generate_series(1, 6) n",
            ],
        )
        orders = fleet.orders()
        mail = fleet.add(
            "mail",
            "entities: {account: {grace: 1h}}\ntables: {mail: {mark: gone}}\n"
            "links: [{from: mail(user_id), entity: account}]\n"
            f"sources: [{{topic: {mail_topic}, format: debezium, entity: account,"
            " mark: deleted_at}]",
            [
                "CREATE TABLE mail (id INT PRIMARY KEY, user_id BIGINT, gone BOOLEAN)",
                "INSERT INTO mail SELECT n, n, false FROM generate_series(1, 6) n",
            ],
        )
        assert users.db.value("SELECT count(*) FROM pg_trigger WHERE NOT tgisinternal") == 0
        orders.run("agent", "--once")

        def has_read(service, name, messages):
            wait_until(lambda: sum(outcomes(service, name).values()) >= messages, f"{name} is read")

        with Debezium(kafka, logical_postgres, users.db, connectors) as debezium:
            for service in fleet.services:
                service.start_agent(quietly=True)
            users.db.execute("DELETE FROM users WHERE id = 1")
            wait_until(lambda: users.standing("user", 1) == ("purged", []), "user 1 is purged")
            receipt = users.run("receipt", "user", 1).json
            assert receipt["tables"]["posts"]["deleted"] == 1
            assert receipt["services"]["orders"]["tables"]["orders"]["deleted"] == 3
            assert "schema" in json.loads(kafka.read(topic)[0])

            debezium.stop()
            debezium.start()
            users.db.execute("UPDATE users SET deleted_at = now() WHERE id = 2")
            wait_until(lambda: users.standing("user", 2) == ("purged", []), "user 2 is purged")
            users.run("erase", "user", 3, "--purge", "--wait")
            users.db.execute("UPDATE users SET id = 40 WHERE id = 4")
            users.db.execute("INSERT INTO users VALUES (1, 'a newcomer', NULL)")
            users.db.execute("INSERT INTO posts VALUES (7, 1)")
            wait_until(lambda: mail.ids("mail", "gone") == [2, 3], "the newcomer is not hidden")

            messages = len(kafka.read(topic))
            debezium.crash()
            debezium.start()
            users.db.execute("DELETE FROM users WHERE id = 5")
            wait_until(lambda: users.standing("user", 5) == ("purged", []), "user 5 is purged")
            wait_until(lambda: mail.ids("mail", "gone") == [2, 3, 5], "user 5's mail is hidden")
            assert len(kafka.read(topic)) > messages + 2
            has_read(users, topic, len(kafka.read(topic)))

        assert (users.ids("users"), users.ids("posts")) == ([1, 6, 40], [4, 6, 7])
        assert users.db.value("SELECT count(*) FROM sexton_deletion") == 4
        counts = outcomes(users, topic)
        assert counts["deleted"] == 3
        assert {"snapshot", "null_payload", "already_deleted", "repeated"} <= set(counts)
        assert users.alerts() == mail.alerts() == ""
