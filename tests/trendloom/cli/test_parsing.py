"""Parsing of the command line, usage errors, help and completion."""

import shlex
from datetime import date
from pathlib import Path

import pytest

from tests.support.commands import call_main, list_arguments, list_commands
from trendloom.cli.main import app
from trendloom.cli.parameters import OverlapOptions, ScopeOptions

COMMANDS = list_commands()


def parse_arguments(*tokens):
    return app.parse_args(tokens)[1].arguments


@pytest.mark.parametrize(
    ("command_line", "expected"),
    [
        (
            "plan -o a.xlsx --for=2026-03-01",
            {"output": Path("a.xlsx"), "delivery_date": date(2026, 3, 1)},
        ),
        ("top --limit 1 --limit=2", {"limit": 2}),
        (
            "top --source A --source=B --price mid",
            {"scope": ScopeOptions(source=["A", "B"], price=["mid"])},
        ),
        ("import sales a --updates b --updates c", {"overlap": OverlapOptions(updates=["b", "c"])}),
        ("demo --no-browser --no-dashboard", {"no_browser": True, "no_dashboard": True}),
        (
            "recommend outfit a b --choices c d --csv --limit 1",
            {"pieces": ["a", "b"], "choices": ["c", "d"], "csv": True, "limit": 1},
        ),
        ("recommend items --item a --item b ada", {"user": "ada", "item": ("a", "b")}),
        ("run --column price=A=B a --own b", {"column": ("price=A=B",), "sources": ("a", "b")}),
    ],
)
def test_option_spellings(command_line, expected):
    arguments = parse_arguments(*command_line.split())
    assert {name: arguments[name] for name in expected} == expected


@pytest.mark.parametrize(
    "text",
    [
        "-- a=b\nSELECT 1",
        "-50% outlet",
        "-outlet",
        '["a"]',
        '{"a": 1}',
        "none",
        "null",
        "1e3",
        "top",
    ],
)
def test_queries_and_names_stay_text(text):
    assert parse_arguments("sql", text)["query"] == text
    assert parse_arguments("top", "--source", text)["scope"].source == [text]
    assert parse_arguments("plan", f"--source={text}")["scope"].source == [text]
    assert parse_arguments("run", text, "--name", text) == {"sources": (text,), "name": text}
    assert parse_arguments("recommend", "items", text)["user"] == text
    assert parse_arguments("recommend", "outfit", text, f"--choices={text}") == {
        "pieces": [text],
        "choices": [text],
    }


@pytest.mark.parametrize(
    ("command_line", "expected_message"),
    [
        ("", "Collect data"),
        ("import", "Usage: trendloom import"),
        ("tpo", "tpo"),
        ("top --limit 0", "a whole number from 1"),
        ("top --limit 2.5", "a whole number from 1"),
        ("top --limit none", "a whole number from 1"),
        ("top --price cheap", "premium"),
        ("top --department none", "women"),
        ("top --no-csv", "--no-csv"),
        ("top --empty-source", "--empty-source"),
        ("top --source --csv", "--csv"),
        ("top --workspace elsewhere", "--workspace"),
        ("run shop --nmae a", "--nmae"),
        ("run --column price", "NAME=HEADER"),
        ("run --date 01/02/2025", "YYYY-MM-DD"),
        ("run --date 2999-01-01", "up to today"),
        ("import sales a --updates --add", "--add"),
        ("sql --cvs", "--cvs"),
        ("detect", "PHOTOS"),
        ("detect a --min-confidence nan", "from 0.001 to 1"),
        ("forecast a.csv", "--horizon"),
        ("score a --json --csv", "Mutually exclusive"),
        ("sonify --list --no-publish", "Mutually exclusive"),
        ("sonify --market --client a", "Mutually exclusive"),
        ("import sales a --add --replaces b", "Mutually exclusive"),
        ("recommend outfit a --complete --fill top", "Mutually exclusive"),
        ("recommend outfit a --choices", "--choices"),
    ],
)
def test_usage_error_exits_with_status_2(workspace, command_line, expected_message):
    result = call_main(workspace, *command_line.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert expected_message in result.stderr
    assert not workspace.root.exists()


@pytest.mark.parametrize(
    "command_line",
    ["{}", "top {}", "top --limit {}", "top --by={}", "run --date {}", "run --unknown={}"],
)
def test_usage_error_omits_url_credentials(workspace, command_line):
    url = "https://ada:Zq8PASSWORD@shop.example/tees?token=Zq8TOKEN"
    result = call_main(workspace, *command_line.format(url).split())
    assert result.returncode == 2
    assert "Zq8" not in result.stderr


@pytest.mark.parametrize("name", COMMANDS)
def test_help_describes_every_argument_and_has_a_valid_example(workspace, name):
    arguments = list_arguments(COMMANDS[name])
    assert [argument.name for argument in arguments if not argument.parameter.help] == []
    result = call_main(workspace, *name.split(), "--help")
    assert result.returncode == 0 and "Example: trendloom" in result.stdout
    example = COMMANDS[name].help.partition("Example: trendloom")[2].splitlines()[0]
    tokens = app.meta.parse_args(shlex.split(example))[1].args
    assert app.parse_args(tokens)[0] is COMMANDS[name].default_command


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completion_covers_commands_and_options(shell):
    script = app.generate_completion(shell=shell)
    assert all(word in script for word in ("install-browser", "vertical", "workspace"))
