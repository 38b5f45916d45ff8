"""The errors of the command line. `main` prints each as one message, with exit status 2."""


class OptionError(ValueError):
    """An option is missing or malformed, or does not go with another."""


class InputError(ValueError):
    """A file cannot be read as cases."""


class ColumnNotFoundError(InputError):
    """A file has no column of the name that was asked for."""


class HeaderNotFoundError(ColumnNotFoundError):
    """No line of a text file names the column. The message starts with that column's name."""


class OutputError(ValueError):
    """A result cannot be saved in the place that was asked for."""
