"""Every scenario, on every engine: in whole batches, and again one root at a time."""

from pathlib import Path

import pytest

from scenario_runner.parser import parse
from scenario_runner.player import Player

SCENARIOS = [
    pytest.param(scenario, id=scenario.name, marks=pytest.mark.engines(*scenario.engines))
    for file in sorted((Path(__file__).parent / "scenarios").rglob("*.scenario"))
    for scenario in parse(file)
]


@pytest.mark.parametrize("batch_size", [None, 1], ids=["batched", "singly"])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scenario(db, sexton, scenario, batch_size):
    Player(db, sexton, batch_size).play(scenario)
