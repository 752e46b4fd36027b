import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gibbsarm.controller import numerics


@given(st.floats(-20, 20))
def test_sine_and_cosine_match_libm(angle):
    assert numerics.sin_cos(angle) == pytest.approx((math.sin(angle), math.cos(angle)), abs=2e-15)


@given(st.floats(-30, 30))
def test_exp_and_log_match_libm(value):
    assert numerics.exp(value) == pytest.approx(math.exp(value), rel=1e-14)
    assert numerics.log(math.exp(value)) == pytest.approx(value, abs=1e-14)


def test_the_generator_is_splitmix64():
    random = numerics.Random(0, "test")
    random.state = 1234567
    assert [random.bits(), random.bits()] == [6457827717110365317, 3203168211198807973]
