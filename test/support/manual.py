"""Reading the examples in a page of the manual."""

import re


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.S | re.M)


def table_rows(page, heading):
    """Return the cells of each row of the first table after a heading."""
    section = page.split(f"# {heading}\n")[1]
    table = re.search(r"(^\|.*\n)+", section, re.M)[0]
    return [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]
