"""The errors that gibbsarm raises on purpose."""


class BadInputError(ValueError):
    """A value or file was refused, and nothing was changed."""


class HardwareError(Exception):
    """The port or the servos are not fit to go on. The message gives the remedy."""


class DivergedError(ArithmeticError):
    """The weights left the range in which they mean anything."""
