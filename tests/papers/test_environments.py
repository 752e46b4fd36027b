import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from support.arms import EXAMPLES

from gibbsarm.controller import BadInputError, Controller
from gibbsarm.sim.gridworld import plan


def make(name, **options):
    return gymnasium.make(f"gibbsarm.sim.environments:gibbsarm/{name}-v0", **options)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Reach", {}),
        ("Reach", {"arm": EXAMPLES / "snake7.urdf", "servo": "ideal"}),
        ("PlanarArm", {}),
        ("Gridworld", {"map": "flag-maze"}),
        pytest.param("Fingertip", {}, marks=pytest.mark.heavy),
    ],
)
def test_check_env(name, options):
    check_env(make(name, **options).unwrapped)


def test_a_policy_from_the_compiled_loop_solves_the_reach_environment(gibbsarm):
    gibbsarm("learn", "--out", "run")
    controller, arm = Controller.load("run/checkpoint.gibbs"), make("Reach")
    state, successes, rewards = arm.reset(seed=0)[0], [], []
    for _ in range(60):
        truncated, closest_m = False, np.inf
        while not truncated:
            state, reward, terminated, truncated, info = arm.step(
                controller.act(state, greedy=True)
            )
            closest_m = min(closest_m, info["error_m"])
            rewards.append(reward)
            assert not terminated
        successes.append(closest_m < 0.005)
        joints_rad, state = state[:5], arm.reset()[0]
        assert np.array_equal(state[:5], joints_rad)  # the arm never teleports
    assert np.mean(successes) >= 0.7
    assert np.mean(rewards) > 0
    with pytest.raises(BadInputError, match="5 finite numbers"):
        arm.step([np.nan] * 5)


def test_the_planners_policy_earns_its_exact_value_in_the_gridworld():
    planned, world, returns = plan("flag-maze", steps=10**6), make("Gridworld", map="flag-maze"), []
    for seed in range(500):
        state, total, worth, over = world.reset(seed=seed)[0], 0.0, 1.0, False
        while not over:
            state, reward, over, _, _ = world.step(planned.policy[state])
            total, worth = total + worth * reward, worth * 0.95
        returns.append(total)
    assert np.mean(returns) == pytest.approx(planned.policy_start_value, abs=0.02)


@pytest.mark.heavy
def test_the_fingertip_can_push_the_cube_home_from_behind_it():
    env, successes = make("Fingertip"), []
    for seed in range(10):
        state, is_over = env.reset(seed=seed)[0], False
        while not is_over:
            bearing = np.arctan2(state[1], -state[0])  # 0 is right behind the cube
            turned = bearing - np.clip(bearing, -0.4, 0.4)
            spot_m = (0.01 if abs(bearing) < 0.25 else 0.035) * np.array(
                [-np.cos(turned), np.sin(turned)]
            )
            state, _, terminated, truncated, _ = env.step(
                ((spot_m - state[:2]) / 0.012).clip(-1, 1)
            )
            is_over = terminated or truncated
        successes.append(terminated)
    assert sum(successes) >= 8
