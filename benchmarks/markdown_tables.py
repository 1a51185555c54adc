"""Printing Markdown tables a row at a time."""


def print_header(*titles: str, labels: int = 1) -> None:
    """The first `labels` columns are text, and the others numbers."""
    print(f"\n| {' | '.join(titles)} |\n" + "|---" * labels + "|--:" * (len(titles) - labels) + "|", flush=True)


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)
