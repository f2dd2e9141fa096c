"""Drives faulty-sexton, which stops at each step of a run until it is told how to go on."""

import itertools
import select
import socket
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from program import TIMEOUT_S, Program, Result, finish

# A small run takes a few hundred steps. One that takes this many goes round in circles.
_MOST_STEPS = 50_000


@dataclass(frozen=True)
class Step:
    kind: str  # before a `begin`, `statement`, `commit` or `sleep`, or just `committed`
    transaction: str  # `read`, `write` or `none`
    sql: str

    @property
    def writing(self) -> bool:
        return self.transaction == "write"

    @property
    def holds_locks(self) -> bool:
        return self.kind in ("statement", "commit")


Condition = Callable[[Step], bool]


def around_a_commit(step: Step) -> bool:
    return step.writing and step.kind in ("commit", "committed")


class SteppedRun:
    """A command with `--yes --json`, stopped at `step`. Its sleeps take no real time.

    Without `sees_load`, the server looks idle to it, and has any number of free connections.
    """

    def __init__(
        self, faulty: Program, *arguments: object, command: str = "retain", sees_load: bool = False
    ) -> None:
        self._channel, theirs = socket.socketpair()
        with theirs:
            self._process = faulty.start(
                *(command, "--yes", "--json", *arguments),
                env={"SEXTON_STEP_FD": str(theirs.fileno())}
                | ({"SEXTON_SEES_LOAD": "1"} if sees_load else {}),
                pass_fds=[theirs.fileno()],
            )
        self._channel.settimeout(TIMEOUT_S)
        self._lines = self._channel.makefile(encoding="utf-8", errors="backslashreplace")
        self._steps = 0
        self.step = self._next_step()

    def advance(self, if_held_up: Callable[[], object] | None = None) -> None:
        """Goes to the next step, or to the end, where `step` is None."""
        self._channel.send(b"g")
        if if_held_up and not select.select([self._channel], [], [], 0.05)[0]:
            if_held_up()
        self.step = self._next_step()

    def disconnect(self) -> None:
        """Fails this step as a lost connection does."""
        self._channel.send(b"d")
        self.step = self._next_step()

    def reach(self, condition: Condition, skip: int = 0) -> bool:
        """Goes to a step that meets the condition, past `skip` such. False if the run ends."""
        while self.step:
            if condition(self.step):
                if skip == 0:
                    return True
                skip -= 1
            self.advance()
        return False

    def finish(self) -> Result:
        while self.step:
            self.advance()
        return self._close()

    def kill(self) -> None:
        self._process.kill()
        self._close()

    def _close(self) -> Result:
        self._lines.close()
        self._channel.close()
        return finish(self._process)

    def _next_step(self) -> Step | None:
        line = self._lines.readline()
        if not line:
            return None
        step = Step(*line.rstrip("\n").split(" ", 2))
        assert step.kind != "sleep" or step.transaction == "none", "slept inside a transaction"
        self._steps += 1
        assert self._steps < _MOST_STEPS, f"the run does not end: {step}"
        return step


def stopped_at_each(condition: Condition, start: Callable[[], SteppedRun]) -> Iterator[SteppedRun]:
    """A new run for each step that meets the condition, stopped there."""
    for skip in itertools.count():
        run = start()
        if not run.reach(condition, skip):
            run.finish().expect(0)
            assert skip > 0, "no step met the condition"
            return
        print(f"stopped at match {skip}: {run.step}")
        yield run
