"""Tables on a terminal and in a pipe."""

import sys

from trendloom.cli.output import print_table

MARKUP = "[red]:smile:[/bold]"


def test_piped_table_has_one_plain_aligned_line_per_row(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    long_name = f"{MARKUP} {'x' * 200}"
    print_table(("Name", "Price"), [(long_name, "5"), ("衬衫\x1b", "10")], ("Price",))
    assert capsys.readouterr().out.splitlines() == [
        f"{'Name':220}  Price",
        f"{long_name}      5",
        f"衬衫{'':216}     10",
    ]


def test_terminal_table_wraps_and_interprets_no_markup(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_table((MARKUP, "Name"), [(MARKUP, "x" * 200 + "\x1b[2J")])
    output = capsys.readouterr().out
    assert (output.count(MARKUP), output.count("x")) == (2, 200)
    assert "x" * 61 not in output and "\x1b[2J" not in output
