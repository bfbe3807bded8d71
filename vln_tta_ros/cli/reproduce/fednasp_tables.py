"""Tables 1 to 5 of Yang et al., Federated VLN with Adaptive Step-wise Personalization."""

from collections.abc import Mapping, Sequence

from vln_tta_ros.cli.reproduce.table import PaperTable, Row, Run, figures

VILBERT = "vilbert-pretrained"
_PAPER_REVERIE = (
    "epochs=240 learning_rate=1e-5 personal_rate=1e-5 weight_decay=0.01 actor_critic=true "
    "smoothness=0.01 random_adapters=true share_words=true"
)
# Three passes are the paper's three steps, for a client of up to 100 episodes.
_PAPER_CVDN = (
    "architecture=seq2seq-cvdn epochs=1200 local_epochs=3 fraction=0.2 batch_size=100 "
    "learning_rate=1e-4 personal_rate=1e-4 weight_decay=5e-4 anneal=false"
)
_MODULES = {
    (): (27.83, 22.08),
    ("language",): (13.23, 11.66),
    ("visual",): (17.48, 15.37),
    ("cross",): (33.25, 28.52),
    ("cross", "language"): (33.14, 27.97),
    ("cross", "visual"): (36.59, 29.79),
}
_REVERIE_METRICS = ("sr", "spl", "osr", "rgspl", "rgs")
_REVERIE = {
    "centralised": (41.78, 36.33, 46.65, 29.23, 32.87),
    "fedvln": (29.83, 25.08, 34.17, 19.81, 22.95),
    "pfednavi": (),
    "per-fedavg": (12.51, 11.33, 13.76, 4.71, 5.10),
    "fedperfix": (37.22, 31.40, 40.67, 26.24, 31.18),
    "fednasp": (43.23, 36.62, 45.88, 30.70, 35.22),
}
_SUBSETS = {
    "Path mean": (14.48, 10.46),
    "Instruction": (10.72, 11.04),
    "High-branch ratio": (17.89, 15.31),
    "Density": (13.76, 14.69),
}
_CVDN_METRICS = ("sr", "spl", "ne", "osr", "opsr", "der", "tl")
_CVDN = {
    "centralised": (43.56, 33.13, 6.11, 62.85, 76.20, 5.63, 16.27),
    "fedvln": (21.19, 8.24, 7.61, 42.80, 53.76, 3.85, 22.84),
    "pfednavi": (19.61, 13.62, 9.71, 45.54, 55.87, 2.58, 14.02),
    "per-fedavg": (22.16, 10.56, 7.58, 43.42, 53.19, 4.27, 28.67),
    "fedcp": (31.82, 14.49, 6.42, 49.56, 62.10, 5.32, 21.32),
    "fednasp": (39.02, 23.14, 5.98, 57.09, 71.40, 5.62, 21.06),
}
_VARIANTS = {"fedavg": "without SPI", "fednasp-no-spm": "without SPM", "fednasp": "FedNASP"}
_ABLATIONS = {
    "reverie": (
        ("sr", "osr", "rgs"),
        [(29.83, 34.17, 22.95), (39.96, 41.20, 30.91), (43.23, 45.88, 35.22)],
    ),
    "cvdn": (
        ("sr", "spl", "der"),
        [(21.19, 8.24, 3.85), (32.40, 16.80, 4.23), (39.02, 23.14, 5.62)],
    ),
}


def fednasp_tables(compact: bool) -> dict[str, PaperTable]:
    """Return the tables by name."""

    def run(dataset: str, method: str, all_buildings: bool = False) -> Run:
        if not compact and dataset == "reverie":
            return Run(dataset, "train", VILBERT, method, (*_PAPER_REVERIE.split(),), (), True)
        if not compact:
            flags = "--clients", "58"
            return Run(dataset, "train", "", method, (*_PAPER_CVDN.split(),), flags, True)
        if dataset == "cvdn":  # whose training split `data fetch` does not have
            settings = "epochs=3", "local_epochs=1", "batch_size=16", "learning_rate=1e-3"
            return Run(
                dataset, "val_unseen", "r2r-captions", method, settings, ("--hold-out",), True
            )
        if all_buildings:
            return Run(dataset, "train", "", method, is_fleet=True)
        return Run(dataset, "train", "", method, ("fraction=0.2",), ("--clients", "15"), True)

    def by_method(
        dataset: str, metrics: Sequence[str], paper: Mapping[str, Sequence[float]]
    ) -> PaperTable:
        rows = [Row(m, [run(dataset, m)], figures(metrics, values)) for m, values in paper.items()]
        return PaperTable(dataset.upper(), metrics, rows)

    trained = [run("reverie", "fedavg"), run("reverie", "local")]
    modules = [
        Row(" and ".join(names) or "nothing", trained, figures(("sr", "spl"), values), names)
        for names, values in _MODULES.items()
    ]
    pair = [run("reverie", method, all_buildings=True) for method in ("fedavg", "fednasp")]
    subsets = [
        Row(title, pair, figures(("sr", "rgs"), values), is_subset=True)
        for title, values in _SUBSETS.items()
    ]
    ablations = [
        Row(f"{dataset.upper()}: {title}", [run(dataset, method)], figures(metrics, values))
        for dataset, (metrics, lines) in _ABLATIONS.items()
        for (method, title), values in zip(_VARIANTS.items(), lines, strict=True)
    ]
    return {
        "fednasp-1": PaperTable("which modules are local, REVERIE", ("sr", "spl"), modules),
        "fednasp-2": by_method("reverie", _REVERIE_METRICS, _REVERIE),
        "fednasp-3": PaperTable("gains over FedAvg in subsets, REVERIE", ("sr", "rgs"), subsets),
        "fednasp-4": by_method("cvdn", _CVDN_METRICS, _CVDN),
        "fednasp-5": PaperTable("ablations", ("sr", "spl", "osr", "rgs", "der"), ablations),
    }
