"""`make bench-move`: measures moving by geometry, and rewrites its tables in docs/results.md."""

import move_goals
import move_learned
import move_physics
import move_picking
import move_solvers
from tables import DOCS, Findings, parts_of

if __name__ == "__main__":
    parts = parts_of(move_goals, move_physics, move_picking, move_solvers, move_learned)
    Findings(DOCS / "results.md").measure(parts)
