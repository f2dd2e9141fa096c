"""Fixtures and options for all the tests.

A test that takes `db`, `server` or `engine` runs once on each engine, or on those that its
`engines` mark names: sqlite, postgres, mysql (both makers'), mariadb, oracle.
"""

import collections
import contextlib
import os
import signal
from pathlib import Path

import pytest

import servers
from fleet import Fleet
from program import Program

USUAL_ENGINES = "sqlite,postgres,mariadb,mysql"
NEEDS_CONDA = "comes from conda-forge, which needs micromamba"

# Programs that scripts/test cannot install where it takes its dependencies from conda-forge.
DEBIAN_ONLY = {
    *("mariadb", "mariadb-dump", "mariadb-install-db", "mariadbd", "pgbouncer", "pt-archiver"),
    *("chromium", "man", "ruby", "systemd-analyze"),
}


def pytest_addoption(parser):
    parser.addoption("--engines", default=USUAL_ENGINES, help=f"from {', '.join(servers.ENGINES)}")
    parser.addoption("--wide", action="store_true", help="run on every engine")
    parser.addoption("--require-engines", action="store_true", help="fail if one is unavailable")
    parser.addoption("--shrink", action="store_true", help="cut down a random case that fails")


def give_children_default_signals():
    """Makes every process that a test starts react to signals, however pytest was started.

    A shell starts a background job with SIGINT and SIGQUIT ignored, and nohup ignores SIGHUP. A
    child inherits an ignored or blocked signal, but a handler is reset to the default. So a
    handler that does nothing keeps pytest as it was, and only its children change.
    """
    numbers = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
    for number in numbers:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, numbers)


def pytest_configure(config):
    give_children_default_signals()
    config.addinivalue_line("markers", "engines(*names): run only on these engines")
    wide = config.getoption("wide")
    config.engines = servers.ENGINES if wide else config.getoption("engines").split(",")
    for engine in config.engines:
        if engine not in servers.ENGINES:
            raise pytest.UsageError(f"--engines: {engine!r} is not one of {servers.ENGINES}")
        if config.getoption("require_engines") and not servers.available(engine):
            raise pytest.UsageError(f"{engine} {NEEDS_CONDA}")


def pytest_generate_tests(metafunc):
    marks = metafunc.definition.iter_markers("parametrize")
    if "engine" in metafunc.fixturenames and not any("engine" in mark.args[0] for mark in marks):
        metafunc.parametrize("engine", metafunc.config.engines)


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if applies(item)]
    for item in items:
        engine = engine_of(item)
        if engine and not servers.available(engine):
            item.add_marker(pytest.mark.skip(f"{engine} {NEEDS_CONDA}"))


def engine_of(item):
    return item.callspec.params.get("engine") if hasattr(item, "callspec") else None


def applies(item):
    engine = engine_of(item)
    marks = item.iter_markers("engines")
    return engine is None or all(servers.names_of(engine) & set(mark.args) for mark in marks)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Away from Debian 12, a test that lacks one of those programs is listed as not run."""
    report = yield
    error = call.excinfo and call.excinfo.value
    is_excused = os.environ.get("SEXTON_DEPENDENCIES") == "conda"
    is_excused &= not item.config.getoption("require_engines")
    if is_excused and isinstance(error, FileNotFoundError) and error.filename in DEBIAN_ONLY:
        report.outcome = "skipped"
        report.longrepr = (item.location[0], 0, f"install {error.filename} from your system")
    return report


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    not_run = collections.Counter((test.location[0], test.longrepr[2]) for test in skipped)
    if not_run:
        terminalreporter.section("not run", yellow=True)
    for (file, reason), tests in sorted(not_run.items()):
        terminalreporter.line(f"{file}, {tests} tests: {reason.removeprefix('Skipped: ')}")


@pytest.fixture(scope="session")
def build(pytestconfig):
    """The folder with the programs under test."""
    return (pytestconfig.rootpath / Path(os.environ.get("SEXTON_BUILD") or "build")).resolve()


@pytest.fixture(scope="session")
def shared_server():
    """Gives an engine's server, started on first use. A test that stops a server starts its own."""
    with contextlib.ExitStack() as stack:
        started = {}

        def get(engine):
            if engine not in started:
                started[engine] = stack.enter_context(servers.start(engine))
            return started[engine]

        yield get


@pytest.fixture
def server(shared_server, engine):
    return shared_server(engine)


@pytest.fixture
def db(server):
    with server.create_database() as database:
        yield database


@pytest.fixture
def sexton(build, tmp_path):
    """The program, run in an empty folder."""
    with Program(build / "sexton", tmp_path) as program:
        yield program


@pytest.fixture
def faulty(build, tmp_path):
    """The program that a SteppedRun drives. Shares its folder with `sexton`."""
    with Program(build / "tests/faulty-sexton", tmp_path) as program:
        yield program


@pytest.fixture
def fleet(build, tmp_path, server):
    """Services on the embedded stream."""
    with Fleet(build / "sexton", tmp_path, server) as services:
        yield services


@pytest.fixture(scope="session")
def kafka():
    """A test that crashes it starts it again."""
    with servers.Kafka({name: f"{name}-secret" for name in ("users", "orders")}) as broker:
        yield broker
