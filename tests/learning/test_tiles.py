import numpy as np
import pytest
from support.reference import bump_shares

from gibbsarm.controller.learning.settings import Settings
from gibbsarm.controller.learning.tiles import draw_bumps, draw_tiles


@pytest.mark.parametrize(
    "probability", [0.1, *(pytest.param(p, marks=pytest.mark.heavy) for p in (0.03, 0.3))]
)
@pytest.mark.parametrize(
    ("bins", "orders"), [([10] * 16, (2, 4)), ([64] * 8, (3, 5)), ([64], (1, 4)), ([64, 7], (2, 2))]
)
def test_every_point_hits_the_requested_share(probability, bins, orders):
    settings = Settings(
        tiles=100_000,
        hit_probability=probability,
        min_tile_order=orders[0],
        max_tile_order=orders[1],
    )
    tiles = draw_tiles(settings, bins, seed=1)
    last = np.array(bins) - 1
    corners = [0 * last, last, last * (np.arange(len(bins)) % 2)]
    for point in [
        *corners,
        last // 2,
        *np.random.default_rng(0).integers(bins, size=(8, len(bins))),
    ]:
        share = ((tiles.first <= point) & (point <= tiles.last)).all(axis=1).mean()
        assert share == pytest.approx(probability, abs=4.5 * np.sqrt(probability / 100_000))


def test_tiles_vary_in_order_and_size_and_favour_no_dimension():
    tiles = draw_tiles(
        Settings(tiles=20_000, max_tile_order=3, hit_probability=0.05), [256] * 6, seed=0
    )
    widths = tiles.last.astype(int) - tiles.first + 1
    cut = widths < 256
    assert np.bincount(cut.sum(axis=1)) / 20_000 == pytest.approx(
        [0, 1 / 3, 1 / 3, 1 / 3], abs=0.02
    )
    assert cut.mean(axis=0) == pytest.approx([1 / 3] * 6, abs=0.015)
    assert len(np.unique(widths)) > 200


@pytest.mark.parametrize("dimensions", [1, 2, 4, 10, 100])
def test_bumps_are_hit_about_as_often_as_asked(dimensions):
    settings = Settings(layout="smooth", min_tile_order=4, max_tile_order=7)
    bumps = draw_bumps(settings, dimensions, seed=1)
    places = np.random.default_rng(0).uniform(-1, 1, (50, dimensions))
    hit = np.mean([bump_shares(bumps, place) > 0 for place in places])
    assert 0.5 < hit / settings.hit_probability < 1.2
    assert set(bumps.dimensions) == set(range(dimensions))
    assert bump_shares(bumps, np.r_[20, places[0, 1:]]).any()  # even far outside the range
