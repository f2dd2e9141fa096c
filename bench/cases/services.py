"""Deletions across three services, on PostgreSQL and Kafka."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from statistics import median, quantiles
from typing import ClassVar

from bench import plain_services
from bench.contender import Work
from bench.lab import Lab, Trial, say
from bench.report import MEGABYTE, Columns, Figure, Result
from bench.rigs import Counters, PostgresRig
from bench.shop import OWNER, SUBSCRIBERS, Shop, agents, cpu_seconds, open_shop, peak_bytes
from servers import Kafka, Settings
from servers.receiver import Receiver

_LONGEST_S = 1800


class _BusyRig(PostgresRig):
    """Outboxes and tombstones churn, so this is no fair run without autovacuum."""

    settings: ClassVar[Settings] = {**PostgresRig.settings, "autovacuum": "on"}


@contextmanager
def _shops(lab: Lab) -> Iterator[Callable[[int], AbstractContextManager[Shop]]]:
    with closing(_BusyRig()) as rig, Kafka(durable=True) as kafka:
        lab.others |= {rig.version(), f"Kafka {kafka.version()}"}
        yield partial(open_shop, rig.server, kafka)


def backlog(lab: Lab) -> Result:
    most = lab.scaled(100_000)
    with _shops(lab) as shops:

        def trial(
            name: str, deletions: int, erase: Callable[[Shop, range], Work]
        ) -> tuple[Trial, object]:
            with shops(2 * deletions) as shop:
                before = _wal_bytes(shop)
                work = erase(shop, range(0, 2 * deletions, 2))
                say(f"  {name}: {deletions:,} deletions in {work.seconds:.2f} s")
                counters = Counters(0, 0, _wal_bytes(shop) - before)
                return Trial(name, work, counters, deletions), shop.contents()

        small, _ = trial("Sexton, a tenth", most // 10, partial(_erase, lab))
        ours, our_rows = trial("Sexton", most, partial(_erase, lab))
        theirs, their_rows = trial("plain consumers", most, plain_services.erase)
    if our_rows != their_rows:
        raise RuntimeError("Sexton and the plain consumers left different rows")

    def figures() -> list[Figure]:
        growth = ours.work.seconds / small.work.seconds * small.rows_deleted / most
        return [
            Figure(
                "rate to purged and confirmed, against plain consumers",
                theirs.work.seconds / ours.work.seconds,
                at_least=1.5,
            ),
            Figure(
                "the same to hidden and guarded everywhere",
                theirs.work.seconds / ours.work.latency_seconds[0],
            ),
            Figure("time for each, at ten times the backlog", growth, at_most=1.3),
            Figure("WAL for each, with its expiry", _wal_kb(ours), " KB", at_most=5),
            Figure(
                "time to expire the tombstones, against writing them",
                ours.work.latency_seconds[1] / ours.work.latency_seconds[0],
                at_most=1,
            ),
            Figure("an agent's peak memory", ours.work.peak_bytes / MEGABYTE, " MB", at_most=100),
            Figure(
                "an agent's peak memory, at ten times the backlog",
                ours.work.peak_bytes / small.work.peak_bytes,
                at_most=1.3,
            ),
        ]

    columns: Columns = {
        "Deletions": lambda trial: f"{trial.rows_deleted:,}",
        "Seconds to hidden": lambda trial: "".join(
            f"{each:.2f}" for each in trial.work.latency_seconds[:1]
        ),
        "Seconds": lambda trial: f"{trial.work.seconds:.2f}",
        "WAL for each, KB": lambda trial: f"{_wal_kb(trial):.1f}",
        "Peak memory, MB": lambda trial: (
            f"{trial.work.peak_bytes / MEGABYTE:.0f}" if trial.work.peak_bytes else ""
        ),
    }
    return Result(
        "half of the users leave three services, on PostgreSQL and Kafka",
        columns,
        [theirs, ours, small],
        figures,
    )


def _wal_bytes(shop: Shop) -> int:
    """The three databases share one server, and so one WAL."""
    return int(shop.databases[OWNER].value("SELECT pg_current_wal_insert_lsn() - '0/0'"))


def _wal_kb(trial: Trial) -> float:
    return trial.counters.log_bytes / 1024 / trial.rows_deleted if trial.counters else 0


def _erase(lab: Lab, shop: Shop, users: range) -> Work:
    """Its two latencies are the time until all are hidden, and the time to expire them."""
    recorded = f"SELECT last_deletion = {len(users)} FROM sexton_counter"
    unfinished = "SELECT 1 FROM sexton_batch WHERE phase <> 3 LIMIT 1"
    unexpired = "SELECT 1 FROM sexton_batch WHERE expired = 0 LIMIT 1"
    databases = shop.databases.values()
    with agents(lab.sexton, shop, "0s", marks=False) as pids:
        start = time.perf_counter()
        shop.ask(users)
        _wait(lambda: all(db.value(recorded) for db in databases), 0.1)
        hidden = time.perf_counter() - start
        _wait(lambda: not shop.databases[OWNER].query(unfinished), 0.1)
        end = time.perf_counter()
        for db in databases:
            db.execute("UPDATE sexton_batch SET expire_at = changed_at")
        _wait(lambda: not any(db.query(unexpired) for db in databases), 0.1)
        return Work(
            end - start,
            peak_bytes=max(map(peak_bytes, pids)),
            latency_seconds=[hidden, time.perf_counter() - end],
        )


@contextmanager
def _hanging_webhook() -> Iterator[Receiver]:
    """Accepts each request, and answers none until the end."""
    ended = threading.Event()
    with Receiver() as receiver:
        receiver.answer = lambda _: 200 if ended.wait(_LONGEST_S) else 500
        try:
            yield receiver
        finally:
            ended.set()


def idle(lab: Lab) -> Result:
    deletions = max(round(200 * lab.options.scale), 3)
    dice, seconds = random.Random(1), []
    with (
        _shops(lab) as shops,
        shops(lab.scaled(10_000)) as shop,
        _hanging_webhook() as webhook,
        agents(lab.sexton, shop, "7d", marks=True, webhook=webhook.url) as pids,
    ):
        for user in range(deletions):
            time.sleep(dice.uniform(0.2, 0.45))
            start = time.perf_counter()
            shop.ask(range(user, user + 1))
            _wait(partial(_is_marked, shop, user), 0.01)
            seconds.append(time.perf_counter() - start)
        time.sleep(1)
        callers = {call.event["metadata"]["sourceService"] for call in webhook.calls}
        if callers != set(shop.databases):
            raise RuntimeError("some services never called the hanging webhook")
        sessions = (
            "SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend'"
            " AND pid <> pg_backend_pid()"
        )
        backends = [pid for (pid,) in shop.databases[OWNER].query(sessions)]
        quiet_s = max(20 * lab.options.scale, 0.5)
        before = [sum(map(cpu_seconds, each)) for each in (backends, pids)]
        time.sleep(quiet_s)
        after = [sum(map(cpu_seconds, each)) for each in (backends, pids)]
    database, agent = (
        100 * (b - a) / quiet_s / len(pids) for a, b in zip(before, after, strict=True)
    )
    worst = quantiles(seconds, n=100, method="inclusive")[-1]

    def figures() -> list[Figure]:
        return [
            Figure("p99 from request to marked everywhere", worst, " s", at_most=0.5),
            Figure("load on an idle database", database, "% of a core"),
            Figure("an idle agent's own", agent, "% of a core"),
        ]

    columns: Columns = {
        "Median, s": lambda _: f"{median(seconds):.2f}",
        "p99, s": lambda _: f"{worst:.2f}",
    }
    return Result(
        f"{deletions} single deletions through three idle services, each beside a hanging webhook",
        columns,
        [Trial("Sexton", Work(sum(seconds)), None, 0)],
        figures,
    )


def _is_marked(shop: Shop, user: int) -> bool:
    keys = {OWNER: "id", **dict.fromkeys(SUBSCRIBERS, "user_id")}
    return not any(
        db.query(f"SELECT 1 FROM {name} WHERE {keys[name]} = {user} AND deleted_at IS NULL")
        for name, db in shop.databases.items()
    )


def _wait(condition: Callable[[], bool], step_s: float) -> None:
    end = time.monotonic() + _LONGEST_S
    while not condition():
        if time.monotonic() > end:
            raise TimeoutError("the services never finish")
        time.sleep(step_s)
