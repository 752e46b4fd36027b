"""Lets `pytest --port DEVICE --calibration FILE` find the suite, in a clone of gibbsarm.

pytest takes the values of options that it does not know yet for test paths, and so would never
load the conftest that defines them. Anywhere else, this does nothing.
"""

from pathlib import Path

import pytest

SUITE = Path("tests/hardware/test_on_the_arm.py")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    if any(argument.startswith("--port") for argument in args) and SUITE.is_file():
        early_config.known_args_namespace.file_or_dir = [str(SUITE)]
        args += [str(SUITE), "-o", f"cache_dir={Path.cwd() / '.pytest_cache'}"]
