"""How well the navigator's confidence tells its successes from its failures."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

_BINS = 10


def confidence_scores(judged: Sequence[tuple[float, bool]]) -> dict[str, float]:
    """Return the AUROC, and the calibration error over ten equal bins. It takes both outcomes."""
    if len({success for _, success in judged}) < 2:
        return {}
    confidence, success = np.array(judged).T
    good, bad = success.sum(), len(success) - success.sum()
    auroc = (rankdata(confidence) @ success - good * (good + 1) / 2) / (good * bad)
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(np.int64)
    error = np.abs(np.bincount(bins, confidence - success)).sum() / len(success)
    return {"confidence_auroc": round(float(auroc), 4), "calibration_error": round(float(error), 4)}
