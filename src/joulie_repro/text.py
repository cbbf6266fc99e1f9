"""Users' text, made safe to print."""


def one_line(text: object) -> str:
    """The text without line breaks or control characters."""
    printable = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return " ".join(printable.split())
