from gibbsarm.controller.checkpoint import Arrays
from gibbsarm.controller.tasks.reaching import Reaching

class Practice(Reaching):
    state: Arrays
    def reward_for(self, before_m: float, after_m: float) -> float: ...
    def step_rad(self, distance_m: float) -> float: ...
