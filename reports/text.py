"""Keep users' text as text in each format."""

import re

_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # after a row's end, these would be its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "†": r"$^\dagger$",
}


def printable(text: str) -> str:
    """Control characters are spelt out, so that none reaches a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", printable(text))


def latex(text: str) -> str:
    return printable(text).translate(str.maketrans(_LATEX))


def spreadsheet(text: str) -> str:
    """A spreadsheet runs what starts like a formula."""
    return f"'{printable(text)}" if text.lstrip().startswith(tuple("=+-@")) else printable(text)
