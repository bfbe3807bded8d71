"""Writing a table as Markdown."""

Table = list[list[str]]
"""Rows of cells. The first row is the heading."""


def markdown_table(table: Table) -> str:
    heading, *rows = table
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
