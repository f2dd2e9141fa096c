"""The C++ suite that every engine's connection, dialect and catalog must pass."""

import os
import subprocess


def test_engine_conforms(build, db):
    family = db.server.family.capitalize()
    suites = f"Conformance.*:Keys.*:{family}*"
    command = [build / "tests/conformance-tests", "--gtest_brief=1", f"--gtest_filter={suites}"]
    environment = {**os.environ, "SEXTON_TEST_URL": db.url}
    done = subprocess.run(command, env=environment, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "PASSED  ] 0 tests" not in done.stdout
