"""The seeded simulation of several services. SEXTON_STORMS=137-137 replays one seed."""

import os
import re
import subprocess

import pytest

*FIRST, LAST = map(int, os.environ.get("SEXTON_STORMS", "100").split("-"))
AT_ONCE = 25


def simulate(program, folder, first, last):
    folder.mkdir(exist_ok=True)
    command = [program, folder, str(first), str(last)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("first", range(FIRST[0] if FIRST else 1, LAST + 1, AT_ONCE))
def test_every_deletion_ends_well(build, tmp_path, first):
    done = simulate(build / "tests/simulate", tmp_path, first, min(first + AT_ONCE - 1, LAST))
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_planted_bug_is_caught_and_replays_from_its_seed(build, tmp_path):
    program = build / "tests/simulate-with-bug"
    caught = simulate(program, tmp_path / "all", 1, 100)
    seed = re.search(r"seed (\d+) fails", caught.stdout)
    assert seed, caught.stdout + caught.stderr
    assert simulate(program, tmp_path / "one", seed[1], seed[1]).stdout == caught.stdout
    assert simulate(build / "tests/simulate", tmp_path / "one", seed[1], seed[1]).returncode == 0
