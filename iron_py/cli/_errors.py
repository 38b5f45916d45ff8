"""Errors of the command line that a caller tells apart by their type."""


class ColumnNotFound(ValueError):
    """A file has no column of the name that was asked for."""
