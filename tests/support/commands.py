"""Running `trendloom`, and listing its commands."""

import io
import os
import re
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from trendloom.cli.main import app, main
from warehouse.settings import SEMANTIC_MODEL_OFF, SEMANTIC_MODEL_VARIABLE

TRENDLOOM_EXECUTABLE = Path(sys.executable).with_name("trendloom")


def get_user_environment(**overrides):
    """Return the environment without the tests' own Prefect server or the semantic model."""
    prefixes = ("PREFECT_", "TRENDLOOM_")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(prefixes)}
    return inherited | {SEMANTIC_MODEL_VARIABLE: SEMANTIC_MODEL_OFF} | overrides


def run_command(workspace, *arguments, **environment):
    """Run `trendloom` on `workspace` in a subprocess, and capture its output."""
    return subprocess.run(
        [TRENDLOOM_EXECUTABLE, "--workspace", workspace.root, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=get_user_environment(**environment),
        timeout=600,
    )


def call_main(workspace, *arguments):
    """Like `run_command`, but in this process. A command that runs a flow needs `run_flow`."""
    argv = ["--workspace", str(workspace.root), *map(str, arguments)]
    stdout, stderr = io.TextIOWrapper(io.BytesIO()), io.StringIO()
    with redirect_stdout(stdout), redirect_stderr(stderr):
        status = main(argv)
    stdout.seek(0)
    return subprocess.CompletedProcess(argv, status, stdout.read(), stderr.getvalue())


def is_progress_line(line):
    """Return whether `line` is a label and an ellipsis, or a label and a non-empty detail."""
    return bool(re.fullmatch(r"[A-Z][a-z]+ing[^:]*(\.\.\.|: \w[\w, .]*)", line))


def list_commands(parent=app, prefix=""):
    """Return the Cyclopts application of every command by its full name, such as `train twins`."""
    commands = {}
    for name in parent:
        if name.startswith("-"):
            continue
        if parent[name].default_command:
            commands[prefix + name] = parent[name]
        else:
            commands |= list_commands(parent[name], f"{prefix}{name} ")
    return commands


def list_arguments(command):
    """Return the Cyclopts arguments that the help of `command` shows."""
    arguments = command.assemble_argument_collection(
        default_parameter=app.default_parameter, parse_docstring=True
    )
    return [argument for argument in arguments if argument.show]


def list_options(command):
    """Return every spelling of the options of `command`."""
    names = (name for argument in list_arguments(command) for name in argument.names)
    return {name for name in names if name.startswith("-")}
