"""A small robot arm that moves by geometry, and learns on the spot what geometry cannot say."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gibbsarm.arm import Arm
    from gibbsarm.controller.errors import ArmFault, BadFit, Unreachable
    from gibbsarm.skills.skill import Skill

__all__ = ["Arm", "ArmFault", "BadFit", "Skill", "Unreachable"]

# Loaded on first use, so that `gibbsarm.controller` needs NumPy alone.
_HOMES = {
    "Arm": "arm",
    "ArmFault": "controller.errors",
    "BadFit": "controller.errors",
    "Skill": "skills.skill",
    "Unreachable": "controller.errors",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gibbsarm' has no attribute {name!r}")
    return getattr(importlib.import_module(f"gibbsarm.{_HOMES[name]}"), name)
