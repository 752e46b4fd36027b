"""Upper bounds on a controller's work and memory, from its settings alone."""

from dataclasses import dataclass

from gibbsarm.controller.learning.settings import Settings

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
        bins, actions = self.settings.action_bins, self.actions
        if self.settings.layout == "tables":
            return actions * bins + actions * (actions - 1) // 2 + ROW_PADDING
        return 2 * (bins + ROW_PADDING)

    def most_operations(self, extra_updates: int = 0) -> int:
        """Floats and index words read or written, to choose one action and learn from one step."""
        settings, tiles, actions = self.settings, self._tiles, self.actions
        updates = 1 + settings.replay_updates + extra_updates
        sweeps = settings.sweeps + updates * (settings.target_sweeps or settings.sweeps)
        if settings.layout == "tables":
            each_weight = tiles * self._row
            look_up = self.states * tiles // 64 + each_weight
            sweep = actions * (settings.action_bins + actions)
            return (1 + 2 * updates) * look_up + (updates + 1) * 2 * each_weight + sweeps * sweep
        look_up = (self.states + actions) * tiles // 64 + 2 * tiles
        sweep = actions * (actions * tiles // 64 + tiles * self._row)
        before_sweeps = (WIDTH_SAMPLES + 4) * look_up + 3 * sweep
        return (1 + updates) * before_sweeps + sweeps * sweep

    @property
    def most_bytes(self) -> int:
        """A bound on `Controller.memory_bytes`."""
        settings, states, actions = self.settings, self.states, self.actions
        if settings.layout == "tables":
            tile_bytes = 8 * self._row + states * (2 + settings.state_bins / 8)
        else:
            index_bytes = (states + actions) * max(settings.state_bins, settings.action_bins) / 8
            group_bytes = index_bytes + 4.1 * self._row + 5
            tile_bytes = 8 + 2 * (states + actions) + index_bytes + actions * group_bytes
        transition_bytes = 2 * states + 4 * actions + 5
        fixed_bytes = SMALL_ARRAYS_BYTES + settings.replay_size * transition_bytes
        return int(self._tiles * (tile_bytes + 4)) + fixed_bytes
