from gibbsarm.controller.checkpoint import Arrays
from gibbsarm.controller.tasks.reaching import Reaching

class Practice(Reaching):
    state: Arrays
    def reward_for(self, before: float, after: float) -> float: ...
    def step_rad(self, distance: float) -> float: ...
