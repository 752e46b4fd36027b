"""The errors that gibbsarm raises on purpose."""


class BadInputError(ValueError):
    """A value or file was refused, and nothing was changed."""


class DivergedError(ArithmeticError):
    """The weights left the range in which they mean anything."""
