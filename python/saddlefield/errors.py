"""The failures that saddlefield reports. Each message names the place, the fault and the remedy."""


class Error(RuntimeError):
    """Any failure, such as a full disk or a missing compiler."""


class InputError(Error, ValueError):
    """The experiment, a data file or an argument is wrong."""


class NumericalError(Error, ArithmeticError):
    """A computation blew up or could not reach its accuracy."""
