"""The ``twoheads`` command. Each subcommand imports what it needs when it runs."""

import shlex
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Annotated, Any

import typer

from twoheads import __version__
from twoheads.cli.output import notice, say
from twoheads.errors import SPELLING, InputError, RunError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
_BOOK = ("book", "figure", "sweep", "claims", "reproduce")
for _name in (*_BOOK, "graph", "kgram", "export", "probe", "flow"):
    _module = import_module(f"twoheads.cli.{_name}")
    app.command(_name, cls=getattr(_module, "Command", None))(_module.command)


@app.callback(invoke_without_command=True)
def _top(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Build the book, check its claims, or try your own case."""
    if version or context.invoked_subcommand is None:
        say(f"twoheads {__version__}" if version else context.get_help())
        raise typer.Exit
    group: Any = context.command
    token = SPELLING.set(partial(_flag, group.commands[context.invoked_subcommand]))
    context.call_on_close(partial(SPELLING.reset, token))


def _flag(command: Any, name: str, value: object) -> str | None:
    """A parameter and its value as they are typed, if the command has a flag of that name."""
    flag = ("--no-" if value is False else "--") + name.replace("_", "-")
    if not any(flag in option.opts + option.secondary_opts for option in command.params):
        return None
    if value is None or isinstance(value, bool):
        return flag
    return shlex.join([flag, *map(str, value if isinstance(value, tuple) else [value])])


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Exit with 2 for bad input, 1 for failed work and 130 for Ctrl-C."""
    try:
        return app(arguments, prog_name="twoheads", standalone_mode=False) or 0
    except (InputError, RunError) as error:
        notice(f"error: {error}")
        return 2 if isinstance(error, InputError) else 1
    except BrokenPipeError:
        sys.stderr.close()  # the reader of a pipe has left, as `head` does
        return 1
    except OSError as error:
        notice(f"error: {error}")
        return 1
    except Exception as error:
        # Typer has no public name for the parser's errors that holds across its versions.
        if not hasattr(error, "format_message"):
            raise
        notice(f"error: {' '.join(error.format_message().split())} See --help.")
        return 2
