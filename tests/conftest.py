import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from gibbsarm import cli

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption(
        "--port", help="Run the hardware-in-the-loop tests on this real arm. It moves!"
    )
    parser.addoption("--calibration", help="The real arm's calibration file.")
    parser.addoption("--arm", default="so101", help="The real arm's name or URDF.")


def pytest_collection_modifyitems(config, items):
    """A real arm gets the hardware-in-the-loop tests alone: the others inject faults."""
    if config.getoption("--port"):
        if not config.getoption("--calibration") or config.getoption("numprocesses", None):
            raise pytest.UsageError("--port needs --calibration FILE, and a single process")
        config.hook.pytest_deselected(
            items=[i for i in items if "arm_under_test" not in i.fixturenames]
        )
        items[:] = [item for item in items if "arm_under_test" in item.fixturenames]


@pytest.fixture
def reference_data():
    """A folder with the makers' models and with values computed by other libraries."""
    if "GIBBSARM_REFERENCE_DATA" not in os.environ:
        pytest.skip("set GIBBSARM_REFERENCE_DATA to check against outside reference data")
    return Path(os.environ["GIBBSARM_REFERENCE_DATA"])


@dataclass
class Result:
    code: int
    json: dict
    errors: str


@pytest.fixture
def gibbsarm(capsys, tmp_path, monkeypatch):
    """Run a command with --json, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        code = cli.run([*map(str, arguments), "--json"])
        printed = capsys.readouterr()
        return Result(code, json.loads(printed.out), printed.err)

    return run
