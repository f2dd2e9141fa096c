"""The cases, by the names that scripts/bench takes."""

from collections.abc import Callable

from bench.cases import (
    busy,
    erasure,
    export,
    inflow,
    mariadb,
    orphans,
    plans,
    postgres,
    scrub,
    services,
    sqlite,
)
from bench.lab import Lab
from bench.report import Result

CASES: dict[str, Callable[[Lab], Result]] = {
    "half": postgres.half,
    "steady": postgres.steady,
    "snapshot": postgres.snapshot,
    "tenfold": postgres.tenfold,
    "scattered": plans.scattered,
    "collector": plans.collector,
    "starved": plans.starved,
    "beyond-memory": plans.beyond_memory,
    "unindexed": plans.unindexed,
    "partitioned": plans.partitioned,
    "rewrite": plans.rewrite,
    "inflow": inflow.levelling,
    "scrub": scrub.logins,
    "one-table": mariadb.one_table,
    "random-keys": mariadb.random_keys,
    "busy-postgres": busy.on_postgres,
    "busy-mariadb": busy.on_mariadb,
    "sqlite": sqlite.half,
    "request": erasure.request,
    "many-users": erasure.many_users,
    "guard-postgres": erasure.guard_on_postgres,
    "guard-mariadb": erasure.guard_on_mariadb,
    "marked-tree": erasure.marked_tree,
    "large-tree": erasure.large_tree,
    "export": export.one_user,
    "backlog": services.backlog,
    "idle": services.idle,
    "orphans": orphans.scan,
}
