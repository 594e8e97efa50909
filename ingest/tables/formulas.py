"""Cell references, and the arguments of HYPERLINK and IMAGE formulas."""

import re
from collections.abc import Callable
from functools import reduce

type Position = tuple[int, int]
"""The 0-based row and column of a cell."""

_REFERENCE = re.compile(r"(\$?)([A-Z]{1,3})(\$?)(\d+)")
_CALL = re.compile(r"(?:_xlfn\.)?(HYPERLINK|IMAGE)\((.*)\)", re.IGNORECASE | re.DOTALL)
_TOKEN = re.compile(r'"(?:[^"]|"")*"|[\w$.]+\(?|\S')
_CONCATENATION_TOKENS = {"&", "CONCATENATE(", "CONCAT(", "_XLFN.CONCAT("}


def parse_column(letters: str) -> int:
    """Return the 0-based index of a column such as AB."""
    return reduce(lambda number, letter: number * 26 + ord(letter) - ord("@"), letters, 0) - 1


def parse_reference(reference: str, offset: Position = (0, 0)) -> Position | None:
    """Return the position of an A1 reference, with its relative parts moved by `offset`."""
    if not (match := _REFERENCE.fullmatch(reference)):
        return None
    is_column_fixed, letters, is_row_fixed, digits = match.groups()
    return (
        int(digits) - 1 + (0 if is_row_fixed else offset[0]),
        parse_column(letters) + (0 if is_column_fixed else offset[1]),
    )


def evaluate_call(
    formula: str, offset: Position, get_text: Callable[[Position], str]
) -> tuple[str, list[str]] | None:
    """Return the function name and the leading arguments of a HYPERLINK or IMAGE formula.

    Arguments are evaluated while they concatenate strings and cells of the same sheet.

    Args:
        offset: Distance from the cell that defines a shared formula.
        get_text: Returns the text of a referenced cell.
    """
    if not (call := _CALL.search(formula)):
        return None
    arguments, depth = [""], 0
    for token in _TOKEN.findall(f"{call[2]})"):
        depth += token.endswith("(") - (token == ")")
        if token.startswith('"'):
            arguments[-1] += token[1:-1].replace('""', '"')
        elif position := parse_reference(token, offset):
            arguments[-1] += get_text(position)
        elif depth < 0:
            return call[1].upper(), arguments
        elif token == "," and depth == 0:
            arguments.append("")
        elif token not in ",)" and token.upper() not in _CONCATENATION_TOKENS:
            break
    return (call[1].upper(), arguments[:-1]) if len(arguments) > 1 else None
