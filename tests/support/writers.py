"""An application that writes while a SteppedRun is stopped."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait

from program import Result
from servers import Database, DatabaseError, Session
from stepping import Step, SteppedRun


class Application:
    """One transaction, in a thread. After its statements, it waits to be told to commit.

    Every order must end well, so the short waits only steer which one is tried.
    """

    def __init__(self, db: Database, *statements: str) -> None:
        self._written, self._may_commit = threading.Event(), threading.Event()
        session = db.connect()
        pool = ThreadPoolExecutor(1)
        self._rows = pool.submit(self._transact, session, statements)
        pool.shutdown(wait=False)

    def _transact(self, session: Session, statements: tuple[str, ...]) -> list[int]:
        with session:
            try:
                session.execute("BEGIN")
                rows = [session.execute(statement) for statement in statements]
            except DatabaseError:
                # SQLite would keep its lock for as long as the error refers to the statement.
                session.driver.rollback()
                raise
            finally:
                self._written.set()
            self._may_commit.wait()
            session.execute("COMMIT")
            return rows

    def get_as_far_as(self, step: Step) -> None:
        self._written.wait(0.03 if step.holds_locks else None)

    def wait_until_written(self) -> None:
        self._written.wait()

    def commit(self) -> None:
        self._may_commit.set()

    def wait_briefly_for_commit(self, seconds: float = 0.05) -> None:
        wait([self._rows], seconds)

    def rows(self) -> list[int]:
        self.commit()
        return self._rows.result()

    def took_effect(self) -> bool:
        try:
            return self.rows() == [1]
        except DatabaseError:
            return False


def finish_against(run: SteppedRun, application: Application) -> Result:
    """The application keeps its locks until the run waits for one, or has given way."""
    try:
        while run.step and run.step.kind != "sleep":
            run.advance(if_held_up=application.commit)
    finally:
        application.commit()
    return run.finish().expect(0)
