"""A pytest fixture for your own tests: `from gibbsarm.testing import emulated_arm`."""

from collections.abc import Iterator

import pytest

from gibbsarm.emulation import EmulatedArm
from gibbsarm.settings import RunSettings


@pytest.fixture
def emulated_arm(request: pytest.FixtureRequest) -> Iterator[EmulatedArm]:
    """A folded SO-101 on a pseudo-terminal. Parametrize it indirectly to name another arm."""
    with EmulatedArm(RunSettings(arm=getattr(request, "param", "so101")).model) as arm:
        yield arm
