from pathlib import Path

from gibbsarm.sim.builtin_arms import BUILT_IN_ARMS
from gibbsarm.sim.urdf import load_urdf

EXAMPLES = Path(__file__).parents[2] / "examples" / "arms"
ARMS = BUILT_IN_ARMS | {path.stem: load_urdf(path) for path in sorted(EXAMPLES.glob("*.urdf"))}
