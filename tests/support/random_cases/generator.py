"""Makes a case from a seed."""

import dataclasses
import random
from collections.abc import Callable, Sequence

from random_cases.case import Action, Case, Link, Policy, Row, Table, Value, values

_COMMON_COLUMNS = {"n": "INT", "kind": "INT", "ts": "TIMESTAMP", "note": "VARCHAR(20)"}

# A key's value for row `n`. Texts sort alike under every collation; no double holds these integers.
_KEY_VALUES: dict[str, Callable[[int], Value]] = {
    "INT": lambda n: n * 7 % 11,
    "BIGINT": lambda n: 2**63 - 1 - n,
    "VARCHAR(20)": lambda n: f"o'é{n * 5 % 11:02}",
    "SMALLINT": lambda n: n % 2,
}
_KEY_SHAPES = [["INT"], ["INT"], ["BIGINT"], ["VARCHAR(20)"], ["SMALLINT", "VARCHAR(20)"]]

# One time equals a cutoff, which does not expire it.
_TIMES = [*(f"{year}-01-01 00:00:00" for year in (2018, 2018, 2019, 2019, 2021, 2022, 2024)), None]
_CUTOFFS = ["2020-01-01", "2022-01-01", "2023-01-01", "2025-01-01"]

_MOSTLY_DELETE: list[Action] = ["delete", "delete", "delete", "delete", "nullify", "restrict"]
_NATIVE_ACTIONS: list[Action] = [*_MOSTLY_DELETE, "delete", "nullify", "default"]
_CONFIG_ACTIONS: list[Action] = [*_MOSTLY_DELETE, "delete", "delete", "redact", "keep"]


def native_case(seed: int, *, declared: bool, set_default: bool) -> Case:
    """One policy, and only what foreign keys can say. A seed's rows are the same in every form."""
    maker = _Maker(seed, _NATIVE_ACTIONS)
    case = maker.case
    case.policies.append(Policy("old", "t0", "2023-01-01", where_kind=maker.dice.choice([None, 0])))
    for place, link in enumerate(case.links):
        action = "nullify" if link.action == "default" and not set_default else link.action
        case.links[place] = dataclasses.replace(link, action=action, declared=declared)
    return case


def config_case(seed: int) -> Case:
    """Several policies, every action, `when`, `collect`, and links on top of foreign keys."""
    maker = _Maker(seed, _CONFIG_ACTIONS)
    maker.case.links = [each for link in maker.case.links for each in maker.vary(link)]
    if maker.chance(0.4):
        maker.add_shared_table()
    for _ in range(maker.dice.choice([1, 1, 2, 2, 3, 4])):
        maker.add_policy()
    return maker.case


def sweep_case(seed: int) -> Case:
    """Links of every action, and one more table of leaves, so that the plan is permitted."""
    maker = _Maker(seed, _CONFIG_ACTIONS)
    maker.add_leaves()
    maker.add_policy()
    maker.case.plan = "sweep"
    return maker.case


def partition_case(seed: int) -> Case:
    """For PostgreSQL. Three in four have only leaves, so that whole partitions can go."""
    maker = _Maker(seed, _CONFIG_ACTIONS)
    case = maker.case
    if seed % 4:
        parents = {link.to for link in case.links}
        case.links = [
            dataclasses.replace(link, action="delete", when_kind=maker.dice.choice([None, None, 0]))
            for link in case.links
            if link.to == "t0" and link.table not in parents
        ]
    maker.add_leaves()
    case.policies.append(Policy("old", "t0", "2025-01-01", where_kind=maker.dice.choice([None, 0])))
    case.plan = "partition"
    return case


def rewrite_case(seed: int) -> Case:
    """For PostgreSQL. Every action but `collect`, and enough expired roots for a rewrite."""
    maker = _Maker(seed, _CONFIG_ACTIONS)
    case = maker.case
    case.links = [each for link in case.links for each in maker.vary(link)]
    maker.add_childless_roots()
    newest = maker.dice.choice([None, None, 2])
    case.policies.append(Policy("old", "t0", "2023-01-01", keep_newest=newest))
    for _ in range(maker.dice.choice([0, 0, 1, 2])):
        maker.add_policy()
    case.plan = "rewrite"
    return case


class _Maker:
    """Row 0 of each table never expires and refers only to other rows 0, so it can be a default."""

    def __init__(self, seed: int, actions: Sequence[Action]) -> None:
        self.dice = random.Random(seed)
        self._actions = actions
        self.case = Case({}, [], [])
        self.case.batch_size = self.dice.choice([None, 1, 1, 2, 3])
        self.case.workers = self.dice.choice([1, 1, 2, 4])
        self._add_key(self._add_table())
        for _ in range(self.dice.randint(0, 4)):
            self._add_dependent(self._any_parent())
        for _ in range(self.dice.randint(0, 4)):
            self._add_cross_link()

    def chance(self, share: float) -> bool:
        return self.dice.random() < share

    def vary(self, link: Link) -> list[Link]:
        """The links that stand on this link's columns."""
        table = self.case.tables[link.table]
        actions: list[Action] = ["delete", "restrict"]
        if link.columns[0] not in table.required:
            actions.append("nullify")
        other = dataclasses.replace(link, action=self.dice.choice(actions))
        narrowed = dataclasses.replace(link, when_kind=0)
        twin = self.dice.choice(self._tables_keyed_like(self.case.tables[link.to]))
        forms = [[link], [link], [narrowed]]
        forms.append([narrowed, dataclasses.replace(other, to=twin.name, when_kind=1)])
        if link.action not in ("keep", "redact"):
            key = dataclasses.replace(other, declared=True)
            forms += [[dataclasses.replace(link, declared=True)], [link, key], [narrowed, key]]
        return self.dice.choice(forms)

    def add_shared_table(self) -> None:
        """Only collecting links and its own dependents lead to it, so order cannot matter."""
        owners = list(self.case.tables.values())
        shared = self._add_table()
        self._add_key(shared)
        for owner in self.dice.choices(owners, k=self.dice.randint(1, 2)):
            action: Action = self.dice.choice(["keep", "restrict", "nullify", "delete"])
            link = self._add_link(owner, shared, action, filled=0.7)
            self.case.links[-1] = dataclasses.replace(link, collect=True)
            if action != "keep" and self.chance(0.5):
                self.case.links.append(dataclasses.replace(link, declared=True))
        if self.chance(0.5):
            self._add_link(self._add_table(), shared, "delete", filled=0.9)

    def add_leaves(self) -> None:
        self._add_link(self._add_table(), self.case.tables["t0"], "delete", filled=0.9)

    def add_childless_roots(self) -> None:
        """Each is a copy of row 0 but for its key and its time, so nothing refers to it."""
        table = self.case.tables["t0"]
        key = table.key[-1]
        for n in range(100, 112):
            value = f"new {n}" if isinstance(table.rows[0][key], str) else n
            table.rows.append({**table.rows[0], "n": n, "ts": _TIMES[0], key: value})

    def add_policy(self) -> None:
        policies = self.case.policies
        table = (
            self.dice.choice([*self.case.tables.values()]) if policies else self.case.tables["t0"]
        )
        newest = self.dice.randint(1, 3) if table.key and self.chance(0.3) else None
        policy = Policy(
            f"p{len(policies)}",
            table.name,
            before=None if newest and self.chance(0.5) else self.dice.choice(_CUTOFFS),
            where_kind=self.dice.choice([None, None, 0, 1]),
            keep_newest=newest,
            per_kind=newest is not None and self.chance(0.5),
            runs=not policies or self.chance(0.8),
        )
        policies.append(policy)

    def _add_table(self) -> Table:
        table = Table(f"t{len(self.case.tables)}", dict(_COMMON_COLUMNS))
        for n in range(self.dice.randint(3, 9)):
            kind, time = self.dice.choice([0, 0, 0, 1, 1, None]), self.dice.choice(_TIMES)
            table.rows.append({"n": n, "kind": kind, "ts": time if n else None, "note": "here"})
        if self.chance(0.5):
            table.indexes.append(("ts",))
        self.case.tables[table.name] = table
        return table

    def _add_key(self, table: Table, prefix: tuple[str, ...] = ()) -> None:
        table.key = prefix
        for place, kind in enumerate(["INT"] if prefix else self.dice.choice(_KEY_SHAPES)):
            name = f"k{place}"
            table.types[name] = kind
            table.key += (name,)
            for n, row in enumerate(table.rows):
                row[name] = _KEY_VALUES[kind](n)
        table.required.update(table.key)

    def _add_dependent(self, parent: Table) -> None:
        table = self._add_table()
        shape = self.dice.choice(["own key", "own key", "parent's key", "no key"])
        if shape == "parent's key":
            self._add_key(table, self._add_link(table, parent, "delete", filled=1).columns)
            return
        if shape == "own key":
            self._add_key(table)
        else:
            table.rows += self.dice.sample(table.rows, 2)
        self._add_link(table, parent, self.dice.choice(self._actions), self.dice.choice([0.8, 1]))

    def _add_cross_link(self) -> None:
        """Makes a diamond, a self-reference or a cycle of tables."""
        table = self.dice.choice([*self.case.tables.values()])
        filled = self.dice.choice([0.3, 0.3, 0.6, 1])
        self._add_link(table, self._any_parent(), self.dice.choice(self._actions), filled)

    def _add_link(self, table: Table, to: Table, action: Action, filled: float) -> Link:
        prefix = f"r{len(table.types)}"
        columns = tuple(f"{prefix}_{place}" for place in range(len(to.key)))
        table.types.update(zip(columns, (to.types[name] for name in to.key), strict=True))
        if filled == 1 and action in ("delete", "restrict"):
            table.required.update(columns)
        if action == "default":
            table.defaults.update(zip(columns, values(to.rows[0], to.key), strict=True))
        if self.chance(0.5):
            table.indexes.append(columns)
        for row in table.rows:
            row.update(zip(columns, self._reference(row, to, filled), strict=True))
        self.case.links.append(Link(table.name, columns, to.name, action))
        return self.case.links[-1]

    def _reference(self, row: Row, to: Table, filled: float) -> tuple[Value, ...]:
        key = values(self.dice.choice(to.rows) if row["n"] else to.rows[0], to.key)
        if self.chance(filled):
            return key
        # One NULL is enough to make a composite reference refer to nothing.
        return (None, *(self.dice.choice([value, None]) for value in key[1:]))

    def _any_parent(self) -> Table:
        return self.dice.choice([table for table in self.case.tables.values() if table.key])

    def _tables_keyed_like(self, model: Table) -> list[Table]:
        def shape(table: Table) -> list[str]:
            return [table.types[name] for name in table.key]

        return [table for table in self.case.tables.values() if shape(table) == shape(model)]
