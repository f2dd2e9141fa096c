"""Messages of other systems, and a way to put them on a fleet's brokers."""

import itertools
import json
import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from confluent_kafka import Producer

from fleet import Fleet
from servers.sqlite import LOCK_WAIT_S

Row = dict[str, Any]

_log_positions = itertools.count(1000, 8)


@dataclass(frozen=True)
class Message:
    payload: object  # bytes as they are, None as null, and anything else as JSON
    key: Row | None = None
    headers: dict[str, str] = field(default_factory=dict)


def change(op: str, before: Row | None = None, after: Row | None = None) -> Row:
    """One of Debezium's events, later than all before it."""
    now = time.time_ns() // 1_000_000
    source = {"connector": "postgresql", "ts_ms": now, "lsn": next(_log_positions)}
    return {"op": op, "before": before, "after": after, "source": source, "ts_ms": now}


def deleted(user: object, **columns: object) -> Row:
    return change("d", before={"id": user, **columns})


def inserted(user: object, **columns: object) -> Row:
    return change("c", after={"id": user, **columns})


def updated(user: object, **columns: object) -> Row:
    """Without the earlier values, as PostgreSQL logs it by default."""
    return change("u", after={"id": user, **columns})


def _encoded(value: object) -> bytes | None:
    return value if value is None or isinstance(value, bytes) else json.dumps(value).encode()


def publish(fleet: Fleet, topic: str, *given: object) -> None:
    """The topic must exist on Kafka, and an agent must have made the embedded stream."""
    messages = [each if isinstance(each, Message) else Message(each) for each in given]
    if fleet.kafka:
        producer = Producer(fleet.kafka.client_settings())
        for each in messages:
            value, key = _encoded(each.payload), _encoded(each.key)
            producer.produce(topic, value, key, partition=0, headers=list(each.headers.items()))
        if producer.flush(60):
            raise TimeoutError(f"could not send to {topic}")
        return
    with closing(sqlite3.connect(fleet.file, timeout=LOCK_WAIT_S)) as stream, stream:
        stream.executemany(
            "INSERT INTO sexton_event (topic, number, key, payload) SELECT ?1,"
            " coalesce(max(number) + 1, 0), CAST(?2 AS TEXT), CAST(?3 AS TEXT)"
            " FROM sexton_event WHERE topic = ?1",
            [(topic, _encoded(each.key), _encoded(each.payload)) for each in messages],
        )
