"""Tables II to VII of Tan et al., Source-Free Elastic Model Adaptation for VLN."""

from collections.abc import Sequence

from vln_tta_ros.cli.reproduce.table import PaperTable, Row, Run, figures

_SPLITS = ("val_seen", "val_unseen")
_METHODS = {"none": "", "davis": " + DAVIS*", "eam": " + EAM"}
_TITLES = {"recbert": "RecBERT", "hamt": "HAMT", "duet": "DUET"}
_COMPACT_FLAGS = ("--once-per-route", "--order", "by-building", "--limit", "200")
_SCORES = ("sr", "spl")

# For each model and method, the figures on val_seen and on val_unseen.
Results = dict[tuple[str, str], Sequence[Sequence[float]]]
_R2R: Results = {
    ("recbert", "none"): [(72.18, 67.72), (62.75, 56.84)],
    ("recbert", "davis"): [(71.11, 66.74), (63.26, 57.34)],
    ("recbert", "eam"): [(73.46, 69.34), (64.20, 58.51)],
    ("hamt", "none"): [(75.61, 72.18), (66.24, 61.51)],
    ("hamt", "davis"): [(70.23, 66.83), (64.92, 59.66)],
    ("hamt", "eam"): [(76.98, 73.64), (68.20, 63.37)],
    ("duet", "none"): [(78.66, 72.74), (71.52, 60.41)],
    ("duet", "davis"): [(77.57, 72.50), (65.99, 57.67)],
    ("duet", "eam"): [(78.86, 73.39), (72.33, 61.35)],
}
_RXR: Results = {
    ("hamt", "none"): [(59.37, 55.65, 65.41, 50.84), (56.50, 52.72, 63.33, 48.37)],
    ("hamt", "eam"): [(60.14, 56.54, 65.98, 51.46), (57.45, 53.74, 64.19, 49.08)],
}
_REVERIE: Results = {
    ("hamt", "none"): [(44.85, 41.67, 28.16, 26.15), (32.95, 30.20, 18.92, 17.28)],
    ("hamt", "eam"): [(46.10, 43.40, 28.82, 27.13), (34.59, 31.98, 19.91, 18.30)],
    ("duet", "none"): [(71.75, 63.94, 57.41, 51.14), (46.98, 33.73, 32.15, 23.03)],
    ("duet", "eam"): [(72.59, 64.96, 57.83, 51.80), (48.00, 35.65, 32.72)],
}
# Without EAM, and with it.
_OTHER_TASKS = {
    "r4r": [(44.15, 40.95), (44.73, 41.99)],
    "r2r-last": [(45.34, 40.89), (46.32, 41.73)],
    "cvdn": [(16.98, 11.05), (17.97, 10.88)],
    "r2r-back": [(52.23, 49.30), (54.11, 51.10)],
}
_ABLATIONS = [
    ("frozen", "none", (), (66.24, 61.51, 11.46, 3.62)),
    ("EAM without ADM", "eam", ("eam.frozen_branch=false",), (54.79, 48.23, 11.37, 4.73)),
    ("EAM without SRM", "eam", ("eam.batch_size=1",), (66.96, 62.08, 11.53, 3.66)),
    ("EAM", "eam", (), (68.20, 63.37, 11.33, 3.49)),
]
_ROBOTS = [
    _ABLATIONS[0],
    ("EAM, 1 robot", *_ABLATIONS[-1][1:]),
    ("EAM, 3 robots", "eam", ("eam.robots=3",), (67.97, 63.43, 11.33, 3.61)),
    ("EAM, 7 robots", "eam", ("eam.robots=7",), (68.86, 64.39, 11.47, 3.58)),
]


def eam_tables(compact: bool) -> dict[str, PaperTable]:
    """Return the tables by name. A compact row stands beside the paper's row for HAMT."""

    def run(
        model: str, dataset: str, split: str, method: str, settings: tuple[str, ...] = ()
    ) -> Run:
        flags: tuple[str, ...] = ("--success", "region") if dataset == "cvdn" else ()
        if compact:
            flags += _COMPACT_FLAGS + (("--language", "en") if dataset == "rxr" else ())
            policy = "reverie-captions" if dataset == "reverie" else "r2r-captions"
            return Run(dataset, split, policy, method, settings, flags)
        is_recbert = model == "recbert"
        flags += ("--order", "shuffle", "--seed", "10") if is_recbert else ("--spl", "annotated")
        return Run(dataset, split, f"{model}-{dataset}", method, settings, flags)

    def name(model: str, method: str) -> str:
        return ("ours" if compact else _TITLES[model]) + _METHODS[method]

    def by_split(title: str, dataset: str, metrics: Sequence[str], results: Results) -> PaperTable:
        rows = [
            Row(
                f"{split}: {name(model, method)}",
                [run(model, dataset, split, method)],
                figures(metrics, values[index]),
            )
            for index, split in enumerate(_SPLITS)
            for (model, method), values in results.items()
            if model == "hamt" or not compact
        ]
        return PaperTable(title, metrics, rows)

    def variants(
        title: str, lines: Sequence[tuple[str, str, tuple[str, ...], Sequence[float]]]
    ) -> PaperTable:
        metrics = (*_SCORES, "tl", "ne")
        rows = [
            Row(own, [run("hamt", "r2r", "val_unseen", method, settings)], figures(metrics, values))
            for own, method, settings, values in lines
        ]
        return PaperTable(title, metrics, rows)

    other_tasks = [
        Row(
            f"{dataset}: {name('hamt', method)}",
            [run("hamt", dataset, "val_unseen", method)],
            figures(_SCORES, values),
        )
        for dataset, pair in _OTHER_TASKS.items()
        for method, values in zip(("none", "eam"), pair, strict=True)
    ]
    return {
        "eam-2": by_split("R2R", "r2r", _SCORES, _R2R),
        "eam-3": by_split("RxR", "rxr", (*_SCORES, "ndtw", "sdtw"), _RXR),
        "eam-4": by_split("REVERIE", "reverie", (*_SCORES, "rgs", "rgspl"), _REVERIE),
        "eam-5": PaperTable("R4R, R2R-Last, CVDN and R2R-Back, val_unseen", _SCORES, other_tasks),
        "eam-6": variants("ablations, R2R val_unseen", _ABLATIONS),
        "eam-7": variants("several robots, R2R val_unseen", _ROBOTS),
    }
