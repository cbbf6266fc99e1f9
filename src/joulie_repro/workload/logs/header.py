"""The header line of a delimited file."""

import re

DELIMITERS = ",;\t|"


def find_delimiter(header: str) -> str:
    return max(DELIMITERS, key=header.count)


def column_name(cell: str) -> str:
    """A header cell without regard to case, quotes, or the way that words are joined."""
    return re.sub(r"[\s-]+", "_", cell.strip().strip('"').lower())


def column_names(header: str) -> list[str]:
    return [column_name(cell) for cell in header.split(find_delimiter(header))]


def title_notes(lines: list[str], header_index: int) -> list[str]:
    """A note, if there is text above the header."""
    if any(line.strip(DELIMITERS + " ") for line in lines[:header_index]):
        return [f"the text above the header on line {header_index + 1} is not read"]
    return []
