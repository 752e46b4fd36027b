"""Upper bounds on a controller's work and memory, from its settings alone."""

import math
from dataclasses import dataclass

from gibbsarm.controller.errors import BadInputError
from gibbsarm.controller.learning.settings import Settings

MAX_STATE_DIMENSIONS = 512
MAX_ACTION_DIMENSIONS = 128
MAX_MEMORY_BYTES = 512 * 2**20
# Sets of tiles are padded to whole vectors, and so are rows of weights.
TILE_PADDING = 256
ROW_PADDING = 16
WIDTH_SAMPLES = 16
SMALL_ARRAYS_BYTES = 2**16


@dataclass(frozen=True)
class Cost:
    """The bounds hold even for a state that falls in every tile."""

    settings: Settings
    states: int  # dimensions
    actions: int

    @property
    def _tiles(self) -> int:
        return self.settings.tiles + TILE_PADDING

    @property
    def _row(self) -> int:
        """The floats that a tile adds to a sum."""
        settings, actions = self.settings, self.actions
        if settings.layout == "plain":
            return 2 * (settings.action_bins + ROW_PADDING)
        return settings.unpaired_weights(actions) + actions * (actions - 1) // 2 + ROW_PADDING

    @property
    def _model_floats(self) -> tuple[int, int]:
        """Those that a prediction reads, and those of the doubts, which a fit reads twice."""
        settings, states, actions = self.settings, self.states, self.actions
        if not settings.imagines:
            return 0, 0
        features = settings.model_features + ROW_PADDING + states + 2 * actions
        echoes = (settings.longest_delay + 1) * (actions + states) + 1
        each_feature = 2 * states + actions + ROW_PADDING
        return (features + echoes) * each_feature, features**2 + echoes**2

    def most_operations(self, extra_updates: int = 0) -> int:
        """Floats and index words read or written, to choose one action and learn from one step."""
        settings, tiles, actions = self.settings, self._tiles, self.actions
        # An imagined step looks at up to four states, as two updates do.
        imagined = (
            math.ceil(settings.imagined_share * settings.replay_updates) + 2 * settings.imagines
        )
        updates = 1 + settings.replay_updates + imagined + extra_updates
        bests = updates * (2 if settings.gap_widening or settings.replay_stretch > 1 else 1)
        sweeps = settings.sweeps + bests * (settings.target_sweeps or settings.sweeps)
        if settings.layout == "plain":
            look_up = (self.states + actions) * tiles // 64 + 2 * tiles
            sweep = actions * (actions * tiles // 64 + tiles * self._row)
            before_sweeps = (WIDTH_SAMPLES + 4) * look_up + 3 * sweep
            return (1 + bests) * before_sweeps + sweeps * sweep
        each_weight, (prediction, doubts) = tiles * self._row, self._model_floats
        is_smooth = settings.layout == "smooth"
        finding = (
            tiles * (2 * settings.max_tile_order + 4) if is_smooth else self.states * tiles // 64
        )
        sweep = actions * (settings.action_bins + actions)
        on_tiles = (1 + 2 * updates) * (finding + each_weight) + (updates + 1) * 2 * each_weight
        return on_tiles + sweeps * sweep + 2 * imagined * prediction + 3 * doubts

    def _bytes(self, groups_per_tile: int) -> int:
        """A plain tile is in a group for each action dimension that it cuts."""
        settings, states, actions = self.settings, self.states, self.actions
        if settings.layout == "smooth":
            tile_bytes = 8 * self._row + 17 * min(settings.max_tile_order, states) + 12.0
        elif settings.layout == "tables":
            tile_bytes = 8 * self._row + states * (2 + settings.state_bins / 8)
        else:
            index_bytes = (states + actions) * max(settings.state_bins, settings.action_bins) / 8
            group_bytes = index_bytes + 4.1 * self._row + 5
            tile_bytes = 8 + 2 * (states + actions) + index_bytes + groups_per_tile * group_bytes
        prediction, doubts = self._model_floats
        transition_bytes = 8 * states + 4 * actions + 5
        fixed_bytes = SMALL_ARRAYS_BYTES + settings.replay_size * transition_bytes
        return int(self._tiles * (tile_bytes + 4)) + fixed_bytes + 4 * prediction + 8 * doubts

    @property
    def most_bytes(self) -> int:
        """A bound on `Controller.memory_bytes`."""
        return self._bytes(self.actions)

    def check(self) -> None:
        """Refuse what would not fit, before any of it is allocated."""
        for kind, count, most in (
            ("state", self.states, MAX_STATE_DIMENSIONS),
            ("action", self.actions, MAX_ACTION_DIMENSIONS),
        ):
            if count > most:
                raise BadInputError(f"{count:,} {kind} dimensions is past the limit of {most}")
        needed = self._bytes(min(self.actions, self.settings.max_tile_order))
        if needed > MAX_MEMORY_BYTES:
            raise BadInputError(
                f"these settings need about {needed / 2**20:,.0f} MB, past the limit of "
                f"{MAX_MEMORY_BYTES // 2**20} MB: use fewer tiles or a smaller replay_size"
            )
