"""The header line of a delimited file."""

import csv
import re

DELIMITERS = ",;\t|"


def find_delimiter(header: str) -> str:
    return max(DELIMITERS, key=header.count)


def column_name(cell: str) -> str:
    """A header cell without regard to case, or to the way that words are joined."""
    return re.sub(r"[\s-]+", "_", cell.strip().lower())


def column_names(header: str) -> list[str]:
    cells = next(csv.reader([header], delimiter=find_delimiter(header), skipinitialspace=True))
    return [column_name(cell) for cell in cells]


def title_notes(lines: list[str], header_index: int) -> list[str]:
    """A note, if there is text above the header."""
    if any(line.strip(DELIMITERS + " ") for line in lines[:header_index]):
        return [f"the text above the header on line {header_index + 1} is not read"]
    return []
