"""Are the models stale? Each feature is summarised on one fixed, made-up study, at training and again in a test.

A change to what a feature measures moves its summary. A new comment, or a quicker way to the same number, does not.
"""

import numpy as np
import pandas as pd

from lsc_helpers.screening.columns import CALIBRATOR_FEATURES, RANKER_FEATURES
from lsc_helpers.screening.models import Network
from lsc_helpers.screening.screener import choose, fleet_blocks, horizon, links_noise, sure_rate, with_rate
from lsc_helpers.screening.search import search
from lsc_helpers.screening.table import stack
from lsc_helpers.study.model import Study, build_study
from lsc_helpers.study.time import DAY

DAYS, SUBSTATIONS, TRANSFERS = 400, 8, 40
# A summary may move by this share of the feature's SD. Another processor's rounding changes a few of the proposals.
TOLERANCE = 0.03


def feature_summaries(ranker: Network) -> dict[str, list[float]]:
    """The mean and SD of each feature, as the models read it."""
    study = _probe_study()
    proposals = stack(
        search(block, horizon(study), ranker) for block in fleet_blocks(links_noise(study, study.neighbours))
    )
    events = choose(proposals, len(study.times), study.substation_years)
    events = with_rate(events, sure_rate(events, study.substation_years))
    features = {name: events[name] for name in CALIBRATOR_FEATURES} | {
        name: proposals[name] for name in RANKER_FEATURES
    }
    read = {name: np.arcsinh(values.astype(float)) for name, values in features.items()}
    return {name: [round(values.mean(), 4), round(values.std(), 4)] for name, values in read.items()}


def stale_features(at_training: dict[str, list[float]], now: dict[str, list[float]]) -> list[str]:
    """Those that are new, gone or changed."""
    stale = sorted(at_training.keys() ^ now.keys())
    for name in at_training.keys() & now.keys():
        moved = np.abs(np.subtract(at_training[name], now[name])).max()
        if moved > TOLERANCE * max(at_training[name][1], 0.1):
            stale.append(name)
    return stale


def _probe_study() -> Study:
    """A chain of substations with shared weather, holidays, gaps, zeros, and transfers of every length."""
    # NumPy keeps this generator's draws the same in every release.
    random, stamps = np.random.RandomState(0), np.arange(DAYS * DAY)
    wanders = pd.DataFrame(random.normal(0, 0.1, (len(stamps), SUBSTATIONS + 1))).ewm(alpha=0.03).mean().to_numpy()
    hours = 1 + 0.25 * np.sin(2 * np.pi * (stamps[:, None] / DAY + random.uniform(0, 0.1, SUBSTATIONS)))
    noise = 3 * wanders[:, :1] + 2 * wanders[:, 1:] + 0.005 * random.standard_t(4, hours.shape)
    power = random.uniform(5, 20, SUBSTATIONS) * hours * (1 + noise)
    for number in range(TRANSFERS):
        donor, start = random.randint(SUBSTATIONS), random.randint(DAY, len(stamps))
        end, ramp = start + round(np.exp(random.uniform(1.5, 9))), random.choice([1, 1, 3, 5 * DAY])
        share = 1 if number % 13 == 0 else random.uniform(0.05, 0.4)
        moved = share * power[:, donor] * np.clip(np.minimum(stamps - start, end - stamps) / ramp, 0, 1)
        power[:, donor] -= moved
        if number % 3:
            power[:, donor - 1] += moved
        if number % 7 == 0:
            power[start - 10 : start + 10, donor] = np.nan
    # One substation has solar, and one is read hourly.
    power[:, 2] -= 15 * np.maximum(np.sin(2 * np.pi * (stamps / DAY - 0.25)), 0) * np.exp(-np.abs(30 * wanders[:, 1]))
    power[1::2, 5] = power[::2, 5]
    times = pd.date_range("2022-01-01", periods=len(stamps), freq="30min", tz="UTC")
    ids = [f"S{number}" for number in range(SUBSTATIONS)]
    links = pd.DataFrame({"a": ids, "b": np.roll(ids, 1)})
    return build_study(pd.DataFrame(power, times, ids), "Europe/London", neighbours=links, holidays="GB-ENG")
