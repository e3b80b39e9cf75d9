"""How often the verdict on calibration passes, fails and credits a map, on simulated pools."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from routeaudit.config.deliberation import Deliberation
from routeaudit.config.study import Study
from routeaudit.deliberation.equivalence import compare
from routeaudit.deliberation.metrics import audit
from routeaudit.readers.traces import read_traces
from routeaudit.readers.verdicts import read_verdicts

STUDIES, LEVELS, SETTINGS = 150, np.array([0.5, 0.7, 0.9]), Deliberation(resamples=400)
# The problems, and each model's chance of being right at each level that it states.
POOLS = {
    "three calibrated models": (2000, [LEVELS] * 3),
    "one of three is 5.1 points off": (2000, [LEVELS, LEVELS, LEVELS - 0.051]),
    "eight models, each 4.9 points off": (500, [LEVELS - 0.049] * 8),
    "two useless scores, right 90% and 50%": (500, [np.full(3, 0.9), np.full(3, 0.5)]),
}


def study(problems: int, chances: list[np.ndarray], seed: int, path: Path) -> list[str]:
    rng, model = np.random.default_rng(seed), np.repeat(np.arange(len(chances)), problems)
    level = rng.integers(0, len(LEVELS), len(model))
    columns = {
        "problem": np.tile(np.arange(problems), len(chances)),
        "agent": model,
        "confidence": LEVELS[level],
        "correct": rng.random(len(model)) < np.array(chances)[model, level],
    }
    pl.DataFrame(columns).write_csv(path)
    answers, _ = compare(*read_traces(Study(study="s", traces=str(path)).traces, []), "auto")
    (setting,) = audit(answers, read_verdicts([], []), [], SETTINGS, seed).settings
    credited = any(one.recalibration == "informative" for one in setting.by_model)
    return [setting.verdicts["probability"].status, *["informative"] * credited]


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for name, pool in POOLS.items():
            path = Path(folder) / "polls.csv"
            seen = Counter(found for seed in range(STUDIES) for found in study(*pool, seed, path))
            rates = (f"{key} {seen[key] / STUDIES:.1%}" for key in ("PASS", "FAIL", "informative"))
            print(f"{name}: {', '.join(rates)}", flush=True)
