import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.processes import python

from gibbsarm.controller import BadInputError, Controller, DivergedError
from gibbsarm.controller.learning.cost import Cost

NAN, INF = float("nan"), float("inf")
RANGES = [0, -5], [10, 5], [-2, 0], [2, 100]
PRESETS = pytest.mark.parametrize("preset", ["default", "paper"])


def practise(controller, rounds, start=0):
    actions = []
    for number in range(start, start + rounds):
        state = [number * 7 % 10, number % 11 - 5]
        actions.append(controller.step(np.sin(number), state) if number else controller.act(state))
    return np.array(actions)


def everything_in(controller):
    return {name: array.tobytes() for name, array in controller.checkpoint().arrays.items()}


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("reward_scale", "offset"), [(1e-6, 0), (1, 0), (1e6, 0), (1, 500), (1, -500)]
)
def test_the_defaults_learn_to_steer_at_any_scale_of_reward(reward_scale, offset):
    controller, random = (
        Controller([-1, -1], [1, 1], [-0.2, -0.2], [0.2, 0.2]),
        np.random.default_rng(0),
    )
    for _ in range(80):
        place = random.uniform(-1, 1, 2)
        action = controller.act(place)
        for _ in range(20):
            place = (place + action).clip(-1, 1)
            action = controller.step(offset - reward_scale * np.abs(place).sum(), place)
    for place in random.uniform(-1, 1, (10, 2)):
        for _ in range(20):
            place = (place + controller.act(place, greedy=True)).clip(-1, 1)
        assert np.abs(place).max() < 0.2


@pytest.mark.heavy
@pytest.mark.parametrize(("states", "actions"), [(1, 1), (17, 6), (512, 128)])
def test_the_defaults_fit_any_number_of_dimensions(states, actions):
    controller = Controller([0] * states, [1] * states, [0] * actions, [1] * actions)
    controller.learn([0] * states, [1] * actions, -1, [1] * states, True)
    assert controller.q([0] * states, [1] * actions) < -0.19
    assert controller.memory_bytes < (30e6 if states < 100 else 150e6)


@PRESETS
def test_a_seed_repeats_and_another_differs(preset):
    first, again, other = (Controller(*RANGES, seed, preset=preset) for seed in (4, 4, 5))
    actions = practise(first, 200)
    assert np.array_equal(actions, practise(again, 200))
    assert first.weights_sha256 == again.weights_sha256
    assert not np.array_equal(actions, practise(other, 200))


@PRESETS
def test_saving_and_loading_equals_running_straight_through(preset, tmp_path):
    straight, stopped = (Controller(*RANGES, preset=preset, replay_size=64) for _ in range(2))
    practise(stopped, 100)
    stopped.save(tmp_path / "saved")
    resumed = Controller.load(str(tmp_path / "saved"))
    assert np.array_equal(practise(straight, 200)[100:], practise(resumed, 100, start=100))
    assert everything_in(straight) == everything_in(resumed)


def test_every_instruction_set_gives_the_same_bits():
    script = """if 1:
        from gibbsarm.controller import Controller
        from gibbsarm.controller.learning.kernels import INSTRUCTION_SET
        print(INSTRUCTION_SET)
        wide = {"preset": "paper", "tiles": 900, "action_bins": 20, "sweeps": 3}
        for settings in ({}, {"layout": "tables"}, {"preset": "paper"}, wide):
            c = Controller([0] * 3, [9] * 3, [0] * 8, [1] * 8, **settings)
            action = c.act([1, 2, 3])
            for n in range(300):
                action = c.step(action[0] - 3, [n % 9, n % 7, n % 4])
            print(c.weights_sha256)
    """
    baseline = python(script, GIBBSARM_KERNELS="baseline").split()
    assert baseline[0] in ("baseline", "neon")
    for most in ("avx2", ""):
        assert python(script, GIBBSARM_KERNELS=most).split()[1:] == baseline[1:]


def test_importing_the_controller_needs_numpy_alone():
    script = """if 1:
        import sys
        before = set(sys.modules)
        import gibbsarm.controller
        new = {name.split(".")[0] for name in set(sys.modules) - before}
        print(sorted(n for n in new - sys.stdlib_module_names if "cython" not in n))
    """
    assert python(script) == "['gibbsarm', 'numpy']"


def test_actions_are_in_the_users_units():
    controller = Controller(*RANGES, action_bins=5)
    assert controller.action_values.tolist() == [[-2, -1, 0, 1, 2], [0, 25, 50, 75, 100]]
    out = np.zeros(2)
    for state in ([1, 2], (1.0, 2.0), np.array([1, 2], np.int8), np.arange(4.0)[::2], range(2)):
        assert controller.act(state, out=out) is out
        assert all(map(np.isin, out, controller.action_values))


@pytest.mark.parametrize(("layout", "edge"), [("tables", [10, 5]), ("smooth", [1e3, 1e3])])
def test_a_state_outside_the_range_is_clipped_and_counted(layout, edge):
    controller = Controller(*RANGES, layout=layout)
    controller.learn([10, 5], [0, 0], 1, [0, -5], True)
    assert controller.clipped_states == 0
    assert controller.q([1e300, 1e4], [0, 0]) == controller.q(edge, [0, 0]) != 0
    controller.act([11, 0])
    controller.step(0, [0, -9])
    assert controller.clipped_states == 2


@given(
    layout=st.sampled_from(["smooth", "tables", "plain"]),
    states=st.integers(1, 20),
    actions=st.integers(1, 12),
    tiles=st.sampled_from([1, 200, 3000]),
    action_bins=st.sampled_from([2, 17, 64]),
    state_bins=st.sampled_from([2, 256]),
    min_tile_order=st.sampled_from([1, 6]),
)
def test_memory_is_within_the_stated_bound(states, actions, **settings):
    controller = Controller([0] * states, [1] * states, [0] * actions, [1] * actions, **settings)
    bound = Cost(controller.settings, states, actions).most_bytes
    assert controller.memory_bytes <= bound
    assert settings["layout"] == "plain" or bound < 4 * controller.memory_bytes + 3e6


def test_memory_is_fixed():
    controller = Controller(*RANGES, replay_size=50)
    before = controller.memory_bytes
    practise(controller, 200)
    assert controller.memory_bytes == before > controller.learner.state["weights"].nbytes


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda c: c.act([NAN, 0]), r"state\[0\] is nan"),
        (lambda c: c.act([1, 2, 3]), "must have 2 values, not 3"),
        (lambda c: c.act([[1, 2]]), r"shape \(1, 2\)"),
        (lambda c: c.act([[1], 2]), "sequence of numbers"),
        (lambda c: c.act(["1", "2"]), "sequence of numbers"),
        (lambda c: c.act(None), "sequence of numbers"),
        (lambda c: c.act([99, 0], out=np.zeros(3)), "out must be"),
        (lambda c: c.act([99, 0], out=np.zeros(2, int)), "out must be"),
        (lambda c: c.step(INF, [99, 0]), "reward is inf"),
        (lambda c: c.step("1", [99, 0]), "reward must be one number"),
        (lambda c: c.step(1, [0, -INF]), r"next_state\[1\] is -inf"),
        (lambda c: c.learn([99, 0], [0, 0], NAN, [0, 0]), "reward is nan"),
        (lambda c: c.learn([99, 0], [0, 101], 1, [0, 0]), r"action\[1\] is 101, outside"),
        (lambda c: c.learn([99, 0], [0], 1, [0, 0]), "action must have 2"),
        (lambda c: c.q([0, 0], [NAN, 0]), r"action\[0\] is nan"),
    ],
)
def test_a_bad_call_names_its_cause_and_changes_nothing(call, cause):
    controller = Controller(*RANGES)
    practise(controller, 10)
    before = everything_in(controller)
    with pytest.raises(BadInputError, match=cause):
        call(controller)
    assert everything_in(controller) == before


@pytest.mark.parametrize(
    ("ranges", "settings", "cause"),
    [
        (([], [], [0], [1]), {}, "at least 1"),
        (([0, 0], [1], [0], [1]), {}, "same length"),
        (([1], [1], [0], [1]), {}, r"state\[0\], 1 to 1, is empty"),
        (([0], [1], [0], [INF]), {}, r"action\[0\].*finite"),
        (([NAN], [1], [0], [1]), {}, "finite"),
        (([0] * 513, [1] * 513, [0], [1]), {}, "limit of 512"),
        (([0], [1], [0] * 128, [1] * 128), {"tiles": 2**18}, "limit of 512 MB"),
        (RANGES, {"tile": 5}, "did you mean 'tiles'"),
        (RANGES, {"tiles": 10**12}, "tiles must be a whole number from 1 to 262,144"),
        (RANGES, {"sweeps": 2.5}, "sweeps"),
        (RANGES, {"discount": NAN}, "discount"),
        (RANGES, {"replay_size": 0}, "replay_updates needs"),
        (RANGES, {"preset": "fast"}, "unknown preset"),
        (RANGES, {"seed": -1}, "seed"),
    ],
)
def test_bad_ranges_and_settings_are_refused(ranges, settings, cause):
    with pytest.raises(BadInputError, match=cause):
        Controller(*ranges, **settings)


def test_step_needs_an_action_first():
    with pytest.raises(BadInputError, match="call act first"):
        Controller(*RANGES).step(0, [0, 0])


@pytest.mark.heavy
def test_the_paper_preset_survives_random_rewards():
    controller = Controller([0] * 8, [1] * 8, [0] * 8, [1] * 8, preset="paper")
    states = np.random.default_rng(0).random((20_000, 8))
    controller.act(states[0])
    for state in states:
        action = controller.step(state[0], state)
    assert 0 < controller.q(state, action) < 20


def test_diverged_weights_never_replace_a_good_file(tmp_path):
    controller = Controller(*RANGES, layout="tables", step_size=2, discount=0)
    controller.save(tmp_path / "saved")
    good = (tmp_path / "saved").read_bytes()
    with pytest.raises(DivergedError, match="step_size"):
        practise(controller, 5000)
    with pytest.raises(DivergedError):
        controller.save(tmp_path / "saved")
    assert (tmp_path / "saved").read_bytes() == good


def test_a_low_max_tile_order_brings_the_default_minimum_down():
    assert Controller(*RANGES, max_tile_order=3).settings.min_tile_order == 3
    with pytest.raises(BadInputError, match="must not be above"):
        Controller(*RANGES, min_tile_order=4, max_tile_order=3)
