"""An application that writes to the workflows while a contender deletes from them."""

import math
import random
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from bench.contender import Contender, Work
from servers import Database, DatabaseError, Session

_CONNECTIONS = 4
_INTERVAL_S = 0.02  # between one connection's transactions
_NOW_MS = 2_000_000_000_000  # later than all of the data, so its own rows can be told apart
_FIRST_STEP = 100

# Few enough to stay in the cache, as the rows that an application is working on do.
_OPEN_WORKFLOWS = 200

TRANSACTIONS_PER_S = round(_CONNECTIONS / _INTERVAL_S)


@dataclass
class _Shift:
    start: float
    end: float = math.inf  # transactions that are due by then still run


@dataclass
class _Log:
    commits: list[tuple[float, float]] = field(default_factory=list)  # when due, and when done
    failures: int = 0


def idle(seconds: float) -> Contender:
    def run(_: Database) -> Work:
        time.sleep(seconds)
        return Work(seconds)

    return Contender("idle", run, deletes=False)


def beside_application(contender: Contender, warm_up_s: float) -> Contender:
    def run(db: Database) -> Work:
        oldest = db.query(
            "SELECT workflow_uuid FROM workflow_status WHERE completed_at IS NULL"
            f" ORDER BY created_at LIMIT {_OPEN_WORKFLOWS}"
        )
        keys = [key for (key,) in oldest]
        with ExitStack() as stack, ThreadPoolExecutor(_CONNECTIONS) as pool:
            sessions = [stack.enter_context(db.connect()) for _ in range(_CONNECTIONS)]
            # The timetable is fixed here, so a writer that is slow to start is late, not absent.
            shift = _Shift(time.perf_counter())
            writers = [pool.submit(_write, each, keys, n, shift) for n, each in enumerate(sessions)]
            try:
                time.sleep(warm_up_s)
                start = time.perf_counter()
                work = contender.run(db)
                # However short the work was, one transaction falls due after its start.
                time.sleep(max(0, start + _INTERVAL_S - time.perf_counter()))
            finally:
                shift.end = time.perf_counter()
        logs = [writer.result() for writer in writers]
        commits = [commit for log in logs for commit in log.commits]
        _undo(db, keys, len(commits))
        return replace(
            work,
            latency_seconds=[done - due for due, done in commits if done >= start],
            failed_transactions=sum(log.failures for log in logs),
        )

    return replace(contender, run=run)


def _write(session: Session, open_keys: list[str], number: int, shift: _Shift) -> _Log:
    """Keeps to a timetable, so that a stall counts against every transaction that it holds up."""
    chance = random.Random(number)
    own_keys = open_keys[number::_CONNECTIONS]
    log = _Log()
    due = shift.start + _INTERVAL_S * number / _CONNECTIONS
    while due <= shift.end:
        time.sleep(max(0, due - time.perf_counter()))
        new_key = str(uuid.UUID(int=chance.getrandbits(128)))
        try:
            _transact(session, new_key, chance.choice(own_keys), _FIRST_STEP + len(log.commits))
            log.commits.append((due, time.perf_counter()))
        except DatabaseError:
            session.execute("ROLLBACK")
            log.failures += 1
        due += _INTERVAL_S
    return log


def _transact(session: Session, new_key: str, open_key: str, step: int) -> None:
    """Starts a workflow, and adds a step to an old one that lies among the expiring rows."""
    payload = new_key * 5
    session.execute("BEGIN")
    session.execute(
        "INSERT INTO workflow_status VALUES (%s, 'PENDING', 'new', %s, NULL, %s)",
        (new_key, _NOW_MS, payload),
    )
    session.execute(
        "UPDATE workflow_status SET status = %s WHERE workflow_uuid = %s", (f"AT {step}", open_key)
    )
    session.execute(
        "INSERT INTO step_outputs VALUES (%s, %s, %s, %s)", (open_key, step, _NOW_MS, payload)
    )
    session.execute("COMMIT")


def _undo(db: Database, open_keys: list[str], commits: int) -> None:
    """Checks that every write survived, and takes it back so that the copies can be compared."""
    for table in ("step_outputs", "workflow_status"):
        found = db.execute(f"DELETE FROM {table} WHERE created_at = {_NOW_MS}")
        if found != commits:
            raise RuntimeError(f"the application wrote {commits} rows to {table}; {found} are left")
    places = ", ".join(["%s"] * len(open_keys))
    db.execute(
        f"UPDATE workflow_status SET status = 'PENDING' WHERE workflow_uuid IN ({places})",
        open_keys,
    )
