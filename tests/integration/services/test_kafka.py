"""The stream on a real Apache Kafka broker."""

import json
import re
import subprocess

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    ConfigResource,
    NewTopic,
    ResourcePatternType,
    ResourceType,
)

from fleet import Fleet, event
from program import ROOT
from servers import wait_until
from servers.process import free_port
from servers.programs import kafka_classpath
from watching import Output, log_of

JAVA = ROOT / "examples/java/PlainService.java"


@pytest.fixture
def fleet(build, tmp_path, shared_server, kafka):
    with Fleet(build / "sexton", tmp_path, shared_server("sqlite"), kafka) as services:
        yield services


def java(fleet, *arguments):
    options = ["-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"]
    return [
        "java",
        *options,
        "-cp",
        kafka_classpath(),
        JAVA,
        fleet.kafka.address,
        fleet.topic,
        *arguments,
    ]


def test_a_broker_that_is_down_loses_nothing(fleet, kafka):
    users, orders = fleet.users(), fleet.orders()
    fleet.settle()
    [settings] = kafka.ask("describe_configs", [ConfigResource(ResourceType.TOPIC, fleet.topic)])
    assert settings["retention.ms"].value == "-1"
    log = log_of(orders.start_agent())
    log.expect("active")
    kafka.crash()
    try:
        assert "in the outbox" in users.run("erase", "user", 1).json["warnings"][0]
        assert kafka.address in users.run("agent", "--once", code=1).stderr
        unsent = (
            "SELECT send_count FROM sexton_outbox WHERE status = 'pending'"
            " AND next_retry_time > created_at"
        )
        assert set(users.db.query(unsent)) == {(2,)}
        assert "have not been sent" in users.alerts()
        assert users.ids("users") == [1, 2]
        log.expect("out of reach")
        users.start_agent()
    finally:
        kafka.start()
    log.expect("works again")
    wait_until(lambda: users.standing("user", 1) == ("purged", []), "every service has purged")
    assert orders.ids("orders") == [20]

    def lag():
        request = ConsumerGroupTopicPartitions(
            "sexton-orders", [TopicPartition(fleet.topic, each) for each in range(6)]
        )
        [group] = kafka.ask("list_consumer_group_offsets", [request])
        return len(fleet.events()) - sum(each.offset for each in group.topic_partitions)

    wait_until(lambda: lag() == 0, "the group shows the position")


def test_events_that_the_broker_has_dropped_are_an_alert(fleet, kafka):
    users, orders = fleet.users(), fleet.orders()
    fleet.settle()
    users.run("erase", "user", 1)
    fleet.settle(users)
    kafka.ask("delete_records", [TopicPartition(fleet.topic, each, -1) for each in range(6)])
    assert "has dropped events" in orders.run("agent", "--once", code=1).stderr
    assert "has dropped events" in orders.alerts()
    orders.run("stream", "rewind")
    users.run("stream", "resend")
    fleet.settle()
    assert (users.ids("users"), orders.ids("orders")) == ([2], [20])


def test_a_topic_that_is_made_anew_is_an_alert(fleet, kafka):
    kafka.ask("create_topics", [NewTopic(fleet.topic, 1, config={"retention.ms": "3600000"})])
    orders = fleet.orders()
    assert "keeps events for 1h" in orders.run("agent", "--once").stderr
    kafka.ask("delete_topics", [fleet.topic])
    kafka.ask("create_topics", [NewTopic(fleet.topic, 1)])
    fleet.send(event("EntityDeleted", "1"), event("EntityDeleted", "2"))
    assert "made anew" in orders.run("agent", "--once", code=1).stderr


def test_a_compacted_topic_is_refused(fleet, kafka):
    kafka.ask("create_topics", [NewTopic(fleet.topic, 1, config={"cleanup.policy": "compact"})])
    assert "is compacted" in fleet.orders().run("agent", "--once", code=2).stderr


@pytest.mark.engines("sqlite")
@pytest.mark.parametrize(
    ("option", "says"),
    [
        ("acks: 0", "Sexton decides"),
        ("sasl.jaas.config: hunter2", "librdkafka"),
        ("security.protocol: hunter2", "does not accept"),
    ],
)
def test_a_wrong_option_is_named_without_its_value(db, sexton, option, says):
    db.execute("CREATE TABLE users (id INT PRIMARY KEY)")
    stream = f"stream: {{url: 'kafka://127.0.0.1:{free_port()}', options: {{{option}}}}}"
    sexton.configure(db.url, f"entities: {{user: {{table: users}}}}\n{stream}")
    result = sexton.run("agent", "--once").expect(2)
    assert re.search(f"sexton.yaml:4: .*{says}", result.stderr)
    assert "hunter2" not in str(result)


def test_tls_sasl_and_the_documented_acls_keep_each_service_to_its_own_topic(fleet, kafka):
    def allow(name, operation, kind, resource, pattern=ResourcePatternType.LITERAL):
        return AclBinding(
            kind, resource, pattern, f"User:{name}", "*", operation, AclPermissionType.ALLOW
        )

    def log_in(service, name, password):
        options = {
            "security.protocol": "sasl_ssl",
            "ssl.ca.location": str(kafka.certificate),
            "sasl.mechanism": "PLAIN",
            "sasl.username": name,
            "sasl.password": password,
        }
        url = f"kafka://{kafka.host}:{kafka.secure_port}"
        stream = json.dumps(
            {"url": url, "topic": fleet.topic, "topic_per_service": True, "options": options}
        )
        service.edit(service.stream, stream)
        service.stream = stream

    users, orders = fleet.users(), fleet.orders(entities="user: {grace: 0s, owner: users}")
    for each in (users, orders):
        own = f"{fleet.topic}.{each.name}"
        writing = (AclOperation.CREATE, AclOperation.WRITE, AclOperation.DESCRIBE_CONFIGS)
        acls = [
            *(allow(each.name, operation, ResourceType.TOPIC, own) for operation in writing),
            allow(
                each.name,
                AclOperation.READ,
                ResourceType.TOPIC,
                f"{fleet.topic}.",
                ResourcePatternType.PREFIXED,
            ),
            allow(each.name, AclOperation.READ, ResourceType.GROUP, f"sexton-{each.name}"),
        ]
        kafka.ask("create_acls", acls)
        log_in(each, each.name, f"{each.name}-secret")
    fleet.settle()
    users.run("erase", "user", 1)
    fleet.settle()
    assert (users.ids("users"), orders.ids("orders")) == ([2], [20])

    kafka.send(f"{fleet.topic}.orders", json.dumps(event("EntityDeleted", "2", "users")).encode())
    orders.run("agent", "--once")
    assert "in the topic of" in orders.run("dead-letters", "list").json["dead_letters"][0]["cause"]
    log_in(users, "orders", "orders-secret")
    assert "authorization failed" in users.run("erase", "user", 2).json["warnings"][0]
    log_in(users, "users", "hunter2")
    refused = users.run("agent", "--once", code=1)
    assert "authentication" in refused.stderr.lower()
    assert "hunter2" not in str(refused)
    assert orders.ids("orders", "gone = 0") == [20]


def test_a_java_owner_is_heard(fleet):
    orders = fleet.orders(entities="user: {grace: 0s, owner: accounts}")
    fleet.settle()
    subprocess.run(java(fleet, "accounts", "user", "1"), check=True)
    fleet.settle()
    assert orders.ids("orders") == [20]
    assert "EntityPurged" in {each["eventType"] for each in fleet.events()}


def test_a_java_subscriber_is_waited_for_and_sees_its_own_partitions(fleet):
    users = fleet.users()
    ids = range(3, 23)
    users.db.execute_many("INSERT INTO users VALUES (%s)", [(each,) for each in ids])
    fleet.settle()
    with subprocess.Popen(java(fleet, "profiles", "user"), stdout=subprocess.PIPE) as subscriber:
        try:
            output = Output(subscriber.stdout.fileno())
            output.expect("announced")
            done = users.run("erase", "user", *ids, "--purge", "--wait").json
            output.expect("purge")
        finally:
            subscriber.kill()
    assert done["services"] == {"profiles": "purged"}
    assert (
        users.run("receipt", "user", 3).json["services"]["profiles"]["tables"]["profiles"][
            "deleted"
        ]
        == 1
    )
    ours = dict(re.findall(r"hide (\d+), from partition (\d)", output.text))
    assert ours == dict(re.findall(r"confirmed (\d+), to partition (\d)", output.text))
    assert len(ours) == len(ids)
    assert len(set(ours.values())) > 1
