"""Tables, as text and as HTML."""

from __future__ import annotations

from html import escape


class Table:
    """Columns of names, and then columns of figures. A float is a fill, which HTML draws."""

    def __init__(self, names: tuple[str, ...], figures: tuple[str, ...]) -> None:
        self._name_count = len(names)
        self._headings = names + figures
        self.rows: list[tuple[str | float, ...]] = []

    def add(self, *cells: str | float) -> None:
        self.rows.append(cells)

    def text(self) -> str:
        rows = [[_cell_text(cell) for cell in row] for row in (self._headings, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join(
            "  ".join(
                cell.ljust(width) if index < self._name_count else cell.rjust(width)
                for index, (cell, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in rows
        )

    def html(self) -> str:
        body = "".join(self._html_row("td", row) for row in self.rows)
        return f"<table><thead>{self._html_row('th', self._headings)}</thead>{body}</table>"

    def _html_row(self, tag: str, row: tuple[str | float, ...]) -> str:
        cells = []
        for index, cell in enumerate(row):
            side = "left" if index < self._name_count else "right"
            meter = f'<meter value="{cell:.3f}"></meter> ' if isinstance(cell, float) else ""
            # A notebook would take text between dollar signs for a formula.
            text = escape(_cell_text(cell)).replace("$", "<span>$</span>")
            cells.append(f'<{tag} style="text-align:{side}">{meter}{text}</{tag}>')
        return f"<tr>{''.join(cells)}</tr>"


def _cell_text(cell: str | float) -> str:
    if not isinstance(cell, str):
        return f"{cell:.0%}"
    return cell if cell.isprintable() else repr(cell)[1:-1]
