"""One of a paper's tables, with our numbers beside the published ones."""

from dataclasses import dataclass, field

Value = str | int | float | None


@dataclass(frozen=True)
class ResultTable:
    """Each row has a value for each column, of which the first is its name. None is a value that does not exist.

    Where values are means over seeds, `spreads` has the shape of `rows`, with each mean's standard deviation.
    """

    name: str
    title: str
    columns: list[str]
    rows: list[list[Value]]
    notes: list[str] = field(default_factory=list)
    spreads: list[list[float | None]] = field(default_factory=list)

    def __str__(self) -> str:
        """As Markdown, with the columns lined up."""
        spreads = self.spreads or [[None] * len(row) for row in self.rows]
        lines = [self.columns, *(list(map(_shown, *each)) for each in zip(self.rows, spreads, strict=True))]
        first, *others = (max(3, *map(len, column)) for column in zip(*lines, strict=True))
        lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in others)])
        padded = [[name.ljust(first), *map(str.rjust, values, others)] for name, *values in lines]
        grid = "\n".join(f"| {' | '.join(line)} |" for line in padded)
        return "\n\n".join([f"{self.name}: {self.title}", grid, *self.notes])


def _shown(value: Value, spread: float | None) -> str:
    if value is None:
        return "-"
    if spread is not None:
        return f"{value:.1f} ±{spread:.1f}"
    return f"{value:.1f}" if isinstance(value, float) else str(value)
