"""Writes tables as plain text, Markdown or LaTeX. Any text in them may be a user's."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from geofriends.msgs.plain import printable

_LATEX_ROWS = 40  # a float cannot run over a page
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "[": "{[}",
    "*": "{*}",
    "–": "--",
    "−": "$-$",
}


@dataclass
class Table:
    """The first three columns are words, and the rest are figures. `sums` are the rows below the line."""

    title: str
    headings: Sequence[str]
    rows: list[list[str]]
    sums: list[list[str]]


@dataclass
class Document:
    tables: list[Table]
    notes: list[str]
    worst: list[tuple[str, str]]  # each in words, and a path or a command


def plain(document: Document) -> Iterator[str]:
    for table in document.tables:
        yield printable(table.title)
        yield from ("  ".join(row).rstrip() for row in _aligned(table, printable))
        yield ""
    yield from map(printable, document.notes)
    if document.worst:
        yield "\nThe worst runs"
    for words, code in document.worst:
        yield f"{printable(words)}\n    {printable(code)}"


def markdown(document: Document) -> Iterator[str]:
    for table in document.tables:
        headings, *rows = _aligned(table, _markdown)
        rule = ["-" * (cell_len(each) - 1) + ("-" if i < 3 else ":") for i, each in enumerate(headings)]
        yield f"### {_markdown(table.title)}\n"
        yield from (f"| {' | '.join(row)} |" for row in (headings, rule, *rows))
        yield ""
    yield from (f"- {_markdown(note)}" for note in document.notes)
    if document.worst:
        yield "\n### The worst runs\n"
    for words, code in document.worst:
        ticks = "`" * (max(map(len, re.findall("`+", code)), default=0) + 1)
        padding = " " if len(ticks) > 1 else ""
        yield f"- {_markdown(words)}: {ticks}{padding}{printable(code)}{padding}{ticks}"


def latex(document: Document) -> Iterator[str]:
    yield r"% Needs \usepackage{booktabs,graphicx}"
    for table in document.tables:
        headings, *rows = (" & ".join(row) + r" \\" for row in _aligned(table, _latex))
        for start in range(0, len(rows), _LATEX_ROWS):
            body = rows[start : start + _LATEX_ROWS]
            if 0 < len(table.rows) - start < len(body):
                body.insert(len(table.rows) - start, r"\midrule")
            yield from (
                r"\begin{table}[htbp]",
                r"\centering",
                rf"\caption{{{_latex(table.title)}{' (continued)' if start else ''}}}",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                rf"\begin{{tabular}}{{lll{'r' * (len(table.headings) - 3)}}}",
                *(r"\toprule", headings, r"\midrule", *body, r"\bottomrule"),
                r"\end{tabular}}",
                "\\end{table}\n",
            )
    yield from map(_latex, document.notes)
    if document.worst:
        yield "\n% The worst runs"
    for words, code in document.worst:
        yield f"% {printable(words)}\n%     {printable(code)}"


def _aligned(table: Table, escape: Callable[[str], str]) -> list[list[str]]:
    rows = [list(map(escape, row)) for row in (table.headings, *table.rows, *table.sums)]
    widths = [max(3, *map(cell_len, column)) for column in zip(*rows, strict=True)]
    return [[cell + " " * (w - cell_len(cell)) for cell, w in zip(row, widths, strict=True)] for row in rows]


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#]|^[-+](?= ))", r"\\\1", printable(text))


def _latex(text: str) -> str:
    unjoined = re.split("(?<=-)(?=-)", printable(text))  # two hyphens would become a dash
    return "{}".join(part.translate(str.maketrans(_LATEX)) for part in unjoined)
