"""The errors that gibbsarm raises on purpose."""


class BadInputError(ValueError):
    """A value or file was refused, and nothing was changed."""


class HardwareError(Exception):
    """The port or the servos are not fit to go on. The message gives the remedy."""


class DivergedError(ArithmeticError):
    """The weights left the range in which they mean anything."""


class Unreachable(BadInputError):
    """A goal was refused before any motion. `nearest_m` is the nearest point that can be had."""

    def __init__(self, message: str, nearest_m: tuple[float, ...] | None = None) -> None:
        super().__init__(message)
        self.nearest_m = nearest_m


class BadFit(Exception):
    """What the sensor saw makes no model that can be trusted. Nothing was written."""


class ArmFault(HardwareError):
    """The arm did not do as it was asked. docs/python.md lists the values of `reason`."""

    def __init__(self, message: str, reason: str = "hardware_problem") -> None:
        super().__init__(message)
        self.reason = reason
