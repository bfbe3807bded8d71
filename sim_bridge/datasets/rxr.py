"""Room-Across-Room's guide annotations."""

from pathlib import Path

from sim_bridge.datasets import records
from sim_bridge.datasets.dataset import Dataset, Reference
from sim_bridge.datasets.records import Examples, Record
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.protocols import Task

_FORM = "An RxR record has instruction_id, scan, path, heading, language and instruction."


def read_rxr(
    annotations: Path, connectivity: Path, languages: str = "", with_ids: bool = False
) -> Dataset:
    """Read an RxR split. `languages` is like 'en-US,hi'; 'en' means all English, and '' all.

    `with_ids` keeps the token ids of HAMT's files, which are XLM-RoBERTa's.
    """
    wanted = {each.strip().lower() for each in languages.split(",")} - {""}

    def examples(record: Record) -> Examples:
        language = records.name(record, "language").lower()
        if not wanted or wanted & {language, language.partition("-")[0]}:
            if records.is_left_out(records.name(record, "instruction_id"), record["instruction"]):
                return
            path = records.places(record, "path")
            ids = records.token_ids(with_ids and record.get("instr_encoding"), "the instruction")
            instruction = Instruction(records.text(record["instruction"], "the instruction"), ids)
            names = records.name(record, "instruction_id"), records.name(record, "scan")
            yield Task(*names, path[0], records.heading(record), instruction), Reference(path)

    remedy = f"{_FORM} Only those in '{languages}' are read." if wanted else _FORM
    return records.read_dataset(annotations, connectivity, examples, remedy)
