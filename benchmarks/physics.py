"""`make bench-physics`: the arm under gravity. It rewrites its tables in docs/results.md."""

import physics_block
import physics_practice
import physics_recipe
import physics_sensed
import physics_shapes
import physics_thrash
from tables import DOCS, Findings, parts_of

PARTS = parts_of(
    physics_recipe,
    physics_practice,
    physics_thrash,
    physics_block,
    physics_shapes,
    physics_sensed,
)

if __name__ == "__main__":
    Findings(DOCS / "results.md").measure(PARTS)
