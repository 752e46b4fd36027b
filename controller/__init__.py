"""The real-time core: the learner, the guard and the loop. It needs NumPy alone."""

from gibbsarm.controller.errors import BadInputError, DivergedError
from gibbsarm.controller.learning.controller import Controller

__all__ = ["BadInputError", "Controller", "DivergedError"]
