"""Room-Across-Room: long routes, described in three languages."""

from pathlib import Path

from sim_bridge.datasets import records
from sim_bridge.datasets.dataset import Dataset, Reference
from sim_bridge.datasets.layout import AnnotationFiles
from sim_bridge.datasets.reader import AnnotationReader, EpisodeLimits
from sim_bridge.datasets.records import Examples, Record
from sim_bridge.datasets.selection import Selection
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.policies.tokenizer import XlmTokenizer

_FORM = "An RxR record has instruction_id, scan, path, heading, language and instruction."


class RxrReader(AnnotationReader):
    """Reads RxR's guide annotations."""

    files = AnnotationFiles(
        folders=("RxR", "RxR/annotations", "rxr-data"), stem="rxr_{}_guide", own_ending=".jsonl.gz"
    )
    limits = EpisodeLimits(max_tokens=250, max_steps=20)
    has_languages = True

    def read(
        self, annotations: Path, connectivity: Path, selection: Selection, tokenizer: str
    ) -> Dataset:
        """Read the selected languages, such as 'en-US,hi'. 'en' is all English, and '' all."""
        wanted = {each.strip().lower() for each in selection.language.split(",")} - {""}
        # The token ids in HAMT's files are XLM-RoBERTa's, and of no use to another tokenizer.
        with_ids = tokenizer == XlmTokenizer.KIND

        def examples(record: Record) -> Examples:
            language = records.name(record, "language").lower()
            without_region = language.partition("-")[0]
            if wanted and wanted.isdisjoint((language, without_region)):
                return []
            return _examples(record, with_ids)

        remedy = _FORM
        if wanted:
            remedy += f" Only those in '{selection.language}' are read."
        return records.read_dataset(annotations, connectivity, examples, remedy)


def _examples(record: Record, with_ids: bool) -> Examples:
    task_id = records.name(record, "instruction_id")
    if records.is_left_out(task_id, record["instruction"]):
        return []
    path = records.places(record, "path")
    stored_ids = record.get("instr_encoding") if with_ids else None
    ids = records.token_ids(stored_ids, "the instruction")
    instruction = Instruction(records.text(record["instruction"], "the instruction"), ids)
    building = records.name(record, "scan")
    task = Task(task_id, building, path[0], records.heading(record), instruction)
    return [(task, Reference(path))]
