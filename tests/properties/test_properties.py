"""Random schemas and rows. Each case is played as a scenario, so its dry run is checked too.

SEXTON_SEEDS=500 runs that many seeds, and SEXTON_SEEDS=40-45 those. A failure prints its scenario;
with --shrink, it is first cut down. Odd seeds run as a role that may turn foreign key checks off.
"""

import pytest

from key_checks import unchecked_url
from random_cases import embedded, generator, model, native, script, seeds
from random_cases.shrinker import shrink
from scenario_runner.parser import parse
from scenario_runner.player import Player


@pytest.fixture
def check(server, sexton, seed, pytestconfig):
    """Gives a function that holds the program to what an oracle says of a case."""

    def failure(case, oracle):
        file = sexton.folder / "random.scenario"
        file.write_text(script.scenario(f"seed {seed}", case, oracle(case), server.family))
        with server.create_database() as db:
            if seed % 2:
                db.url = unchecked_url(db)
            try:
                Player(db, sexton, batch_size=None).play(*parse(file))
            except AssertionError as error:
                return f"seed {seed}: {error}\n\n{file.read_text()}"
        return None

    def check(case, oracle):
        if found := failure(case, oracle):
            if pytestconfig.getoption("shrink"):
                small = shrink(case, lambda smaller: failure(smaller, oracle) is not None)
                found = failure(small, oracle) or found
            pytest.fail(found, pytrace=False)

    return check


@pytest.mark.parametrize("seed", seeds())
@pytest.mark.parametrize("declared", [True, False], ids=["keys", "links"])
def test_same_rows_as_the_engines_own_cascade(check, server, seed, declared):
    def cascade(case):
        with server.create_database() as copy:
            return native.outcome(case, copy)

    # InnoDB has no SET DEFAULT, and neither has the config.
    set_default = declared and server.family != "mysql"
    check(generator.native_case(seed, declared=declared, set_default=set_default), cascade)


@pytest.mark.parametrize("seed", seeds())
def test_same_rows_as_the_model(check, seed):
    check(generator.config_case(seed), model.outcome)


@pytest.mark.parametrize("seed", seeds())
def test_ids_inside_values_leave_the_same_rows(check, seed):
    check(embedded.embed(generator.config_case(seed), seed), model.outcome)


@pytest.mark.parametrize("seed", seeds())
def test_a_sweep_leaves_the_same_rows(check, seed):
    check(generator.sweep_case(seed), model.outcome)


@pytest.mark.engines("postgres")
@pytest.mark.parametrize("seed", seeds())
def test_emptied_partitions_leave_the_same_rows(check, seed):
    check(generator.partition_case(seed), model.outcome)


@pytest.mark.engines("postgres")
@pytest.mark.parametrize("seed", seeds())
def test_a_rewrite_leaves_the_same_rows(check, seed):
    check(generator.rewrite_case(seed), model.outcome)
