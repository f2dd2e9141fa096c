"""The usual way between services: an outbox, and consumers that take one event a transaction.

Each service is a process, and each transaction is one prepared statement. It has no grace period,
no confirmation, no guard and no audit log.
"""

import json
import multiprocessing
import time
from collections.abc import Sequence
from typing import Any

import psycopg
from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

from bench.contender import Work
from bench.shop import OWNER, SUBSCRIBERS, Shop

_RELAYED_AT_ONCE = 500


def erase(shop: Shop, users: range) -> Work:
    for name, db in shop.databases.items():
        table = "outbox" if name == OWNER else "tombstone"
        db.execute(f"CREATE TABLE {table} (user_id INT PRIMARY KEY, event_id UUID)")
    settings = shop.kafka.client_settings()
    spawn = multiprocessing.get_context("fork")
    processes = [
        spawn.Process(target=_own, args=(shop.databases[OWNER].url, settings, shop.topic, users)),
        *(
            spawn.Process(
                target=_subscribe,
                args=(shop.databases[name].url, settings, shop.topic, name, len(users)),
            )
            for name in SUBSCRIBERS
        ),
    ]
    start = time.perf_counter()
    for each in processes:
        each.start()
    for each in processes:
        each.join()
    return Work(time.perf_counter() - start)


def _own(url: str, settings: dict[str, Any], topic: str, users: Sequence[int]) -> None:
    producer = Producer({**settings, "enable.idempotence": True})
    with psycopg.connect(url, autocommit=True, prepare_threshold=0) as db:
        for first in range(0, len(users), _RELAYED_AT_ONCE):
            some = list(users[first : first + _RELAYED_AT_ONCE])
            for user in some:
                db.execute(
                    f"WITH gone AS (DELETE FROM {OWNER} WHERE id = %s RETURNING id)"
                    " INSERT INTO outbox SELECT id, gen_random_uuid() FROM gone",
                    [user],
                )
            unsent = "FROM outbox WHERE user_id = ANY(%s)"
            for user, event_id in db.execute(f"SELECT * {unsent}", [some]):
                event = {"eventId": str(event_id), "eventType": "EntityDeleted", "entityId": user}
                producer.produce(topic, json.dumps(event), f"user:{user}")
            producer.flush()
            db.execute(f"DELETE {unsent}", [some])


def _subscribe(url: str, settings: dict[str, Any], topic: str, table: str, events: int) -> None:
    consumer = Consumer({**settings, "group.id": table})
    consumer.assign([TopicPartition(topic, each, OFFSET_BEGINNING) for each in range(6)])
    with psycopg.connect(url, autocommit=True, prepare_threshold=0) as db:
        for _ in range(events):
            message = consumer.poll(60)
            if message is None:
                raise TimeoutError("the owner has gone silent")
            db.execute(
                "WITH new AS (INSERT INTO tombstone VALUES (%(entityId)s, %(eventId)s)"
                " ON CONFLICT DO NOTHING)"
                f" DELETE FROM {table} WHERE user_id = %(entityId)s",
                json.loads(message.value() or b""),
            )
    consumer.close()
