"""The `iron-py` command: arguments, reading and printing, with no arithmetic of its own.

Read `_commands/score.py` first. Each command has such a file, with its options and its steps.
`_options.py` has the options that commands share, and `_parser.py` puts the commands together.

A file is read in three layers. `_files.py` opens it as a table of cells. `_sheet.py`,
`_columns.py`, `_numbers.py` and `_labels.py` find its columns and say what their cells mean.
`_layouts.py` and `_join.py` arrange its rows as cases. This file runs a command, and turns
whatever stops it into a message and an exit status.
"""

import io
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType

from ._parser import parse

_BAD_INPUT = 2
#: Shells report a process that a signal stopped as this number plus the signal's.
_SIGNALLED = 128
_INTERRUPTED = _SIGNALLED + signal.SIGINT
#: This is the status for SIGPIPE, a name that Windows does not have.
_PIPE_CLOSED = 141

#: The library's messages suggest Python arguments. These are the command's words for them.
_OPTION_FOR = {
    "as_iron=True": "--as-iron",
    "method='range'": "--points",
    "asym=True": "the adjusted boxplot",
    "sample_weight is": "--weight is",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command that the arguments ask for, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The terminal's encoding may lack a letter of some column's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    run = parse(argv)
    with warnings.catch_warnings(), _exit_on_termination():
        warnings.showwarning = _show_warning
        try:
            status = run()
            sys.stdout.flush()
        except BrokenPipeError:
            # A reader such as `head` has all that it wants, so the rest is discarded.
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, sys.stdout.fileno())
            return _PIPE_CLOSED
        except (ValueError, OSError, ImportError) as error:
            _report("error", str(error))
            return _BAD_INPUT
        except KeyboardInterrupt:
            return _INTERRUPTED
    return status


@contextmanager
def _exit_on_termination() -> Iterator[None]:
    """Turn SIGTERM into an exception, so that temporary files are removed on the way out."""

    def leave(number: int, frame: FrameType | None) -> None:
        sys.exit(_SIGNALLED + number)

    with ExitStack() as stack:
        with suppress(ValueError):  # Only the main thread may set a handler.
            previous = signal.signal(signal.SIGTERM, leave)
            stack.callback(signal.signal, signal.SIGTERM, previous)
        yield


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    _report("warning", str(message))


def _report(kind: str, message: str) -> None:
    for argument, option in _OPTION_FOR.items():
        message = message.replace(argument, option)
    print(f"iron-py: {kind}: {message}", file=sys.stderr)
