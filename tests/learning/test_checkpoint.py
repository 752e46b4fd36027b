import hashlib
import subprocess
import sys

import pytest
from support.processes import wait_until

from gibbsarm.controller import BadInputError, Controller


@pytest.fixture
def saved(tmp_path):
    Controller([0], [1], [0], [1], preset="paper").save(tmp_path / "saved")
    return tmp_path / "saved"


def test_any_cut_or_flipped_bit_is_noticed(saved):
    whole = saved.read_bytes()
    for place in [*range(8, 60), *range(60, len(whole), 97), len(whole) - 1]:
        flipped = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        for damaged in (whole[:place], whole[: place - 8], flipped):
            saved.write_bytes(damaged)
            with pytest.raises(BadInputError, match="truncated or damaged"):
                Controller.load(saved)


def test_other_files_and_newer_versions_are_named(saved):
    body = bytearray(saved.read_bytes()[:-32])
    body[8] = 2
    saved.write_bytes(body + hashlib.sha256(body).digest())
    with pytest.raises(BadInputError, match="format version 2"):
        Controller.load(saved)
    saved.write_bytes(b"\x80\x04pickle")
    with pytest.raises(BadInputError, match="not a gibbsarm checkpoint"):
        Controller.load(saved)


@pytest.mark.heavy
def test_kill_9_during_a_save_leaves_a_checkpoint_that_loads(saved):
    script = """if 1:
        import sys
        from gibbsarm.controller import Controller
        controller = Controller([0], [1], [0], [1], replay_size=2_000_000)
        while True:
            controller.save(sys.argv[1])
    """
    for _ in range(10):
        with subprocess.Popen([sys.executable, "-c", script, saved]) as saver:
            try:
                wait_until(lambda: any(saved.parent.glob(".*.part")), every=0.0005)
            finally:
                saver.kill()
        assert Controller.load(saved).action_values[0, -1] == 1
        if any(saved.parent.glob(".*.part")):
            return
    pytest.fail("no kill landed in the middle of a save")
