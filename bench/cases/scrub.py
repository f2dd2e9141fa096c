"""The speed and memory of retention that redacts."""

from bench import rivals
from bench.data import Logins
from bench.lab import Lab
from bench.report import COUNTERS, MEGABYTE, TIMES, VACUUM, Figure, Result
from bench.rigs import PostgresRig
from bench.sexton import policy

_LOGINS = 1_250_000
_EXPIRED = 0.8


def logins(lab: Lab) -> Result:
    data = Logins(lab.scaled(_LOGINS))
    cutoff = data.cutoff(_EXPIRED)
    update = rivals.update(f"UPDATE logins SET ip = NULL WHERE seen < '{cutoff}'")
    sexton = lab.sexton.redacting(policy("logins", "seen", cutoff, "set: {ip: null}"))
    trials = lab.compare(PostgresRig, data, [rivals.then_vacuum(each) for each in (update, sexton)])

    def figures() -> list[Figure]:
        ours, theirs = trials[sexton.name].work, trials[update.name].work
        over_update = ours.delete_seconds / theirs.delete_seconds
        return [
            Figure("time against one UPDATE, without VACUUM", over_update, at_most=3),
            Figure("peak memory", ours.peak_bytes / MEGABYTE, " MB", at_most=100),
        ]

    title = f"{round(data.count * _EXPIRED):,} of {data.count:,} rows are redacted, on PostgreSQL"
    columns = {"Seconds": TIMES["Seconds"], "VACUUM": VACUUM["VACUUM"], **COUNTERS}
    return Result(title, columns, trials.values(), figures)
