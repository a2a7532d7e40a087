"""Tables that paste into a paper. They need the booktabs package."""

from collections.abc import Iterable, Sequence

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "–": "--"}
    # After a line's end, a bracket or a star would be read as part of that command.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
)


def latex_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], caption: str, *, labels: int = 2
) -> str:
    """The first `labels` columns are text, and the rest figures."""

    def line(cells: Sequence[object]) -> str:
        return " & ".join(str(cell).translate(_ESCAPES) for cell in cells) + r" \\"

    return "\n".join(
        [
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{caption.translate(_ESCAPES)}}}",
            rf"\begin{{tabular}}{{{'l' * labels}{'r' * (len(headings) - labels)}}}",
            r"\toprule",
            line(headings),
            r"\midrule",
            *map(line, rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table*}",
        ]
    )
