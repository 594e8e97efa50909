"""The entry point: parses `--workspace`, runs the command, and maps errors to exit statuses."""

import os
import sys
from collections.abc import Sequence
from typing import Annotated

from cyclopts import CycloptsError, Parameter

from trendloom.cli.app import create_app
from trendloom.cli.output import print_message
from trendloom.cli.parameters import resolve_workspace
from warehouse.errors import TrendloomError, is_disk_full_error
from warehouse.privacy import disable_telemetry
from warehouse.redaction import redact_secrets

_USAGE_ERROR_STATUS = 2
_INTERRUPTED_STATUS = 130

app = create_app()


@app.meta.default
def _dispatch_command(
    *tokens: Annotated[str, Parameter(show=False, validator=())],
    workspace: Annotated[
        str | None,
        Parameter(
            metavar="DIR",
            help="The directory for all data. "
            "Default: $TRENDLOOM_WORKSPACE, else ./trendloom-workspace.",
        ),
    ] = None,
) -> int | None:
    command, arguments, injected_names = app.parse_args(tokens)
    if command == app.help_print:  # No command was named.
        app.help_print(tokens, console=app.error_console)
        return _USAGE_ERROR_STATUS
    injectables = {"workspace": resolve_workspace(workspace), "workspace_option": workspace}
    injected = {name: injectables[name] for name in injected_names}
    return command(*arguments.args, **arguments.kwargs, **injected)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv`, by default the process's, and return the exit status."""
    disable_telemetry()
    # By default, idle OpenMP threads spin, which triples the cost of training on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        command, arguments, _ = app.meta.parse_args(sys.argv[1:] if argv is None else argv)
        status = command(*arguments.args, **arguments.kwargs)
        sys.stdout.flush()
    except CycloptsError as error:
        # The message may quote an argument, such as a URL with a password.
        print_message(f"Error: {redact_secrets(str(error))}\nAdd --help for the usage.")
        return _USAGE_ERROR_STATUS
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (KeyboardInterrupt, Exception) as error:
        return _report_error(error)
    return status or 0


def _report_error(error: BaseException) -> int:
    """Print an expected error and return its exit status. Re-raise a bug, for its traceback."""
    if isinstance(error, KeyboardInterrupt) or str(error) == "Query interrupted":  # From DuckDB.
        print_message("Stopped. What was finished is kept.")
        return _INTERRUPTED_STATUS
    if is_disk_full_error(error):
        print_message(
            f"Error: The disk is full. What was finished is kept: make room and run again. {error}"
        )
    elif isinstance(error, TrendloomError | OSError):
        print_message(f"Error: {redact_secrets(str(error))}")
    else:
        raise error
    return 1
