"""Models of expected power. Each fits some rows and predicts others, for a block of substations."""

from dataclasses import dataclass

import numpy as np

from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, thinned

MOST_WEATHER_COMPONENTS = 4
DAYS_PER_HARMONIC = 120


def tree_inputs(study: Study) -> np.ndarray:
    """Stamps by columns, for XGBoost. The season stands in for the published model's sun position."""
    calendar = study.calendar
    season = 2 * np.pi * calendar.day_of_year / 365.25
    christmas = calendar.days_from_christmas.clip(-14, 21)
    columns = [calendar.slot, calendar.weekday, calendar.holiday, christmas, np.sin(season), np.cos(season)]
    return np.column_stack([*columns, *([] if study.weather is None else [study.weather])]).astype("float32")


def linear_inputs(study: Study, each_weekday: bool = True, with_christmas: bool = True) -> np.ndarray:
    """Stamps by columns, for a regression per half-hour of the day. A short record gets fewer seasonal terms."""
    calendar = study.calendar
    weekday, holiday, christmas = (calendar[name].to_numpy() for name in ("weekday", "holiday", "days_from_christmas"))
    working_day = (weekday < 5) & ~holiday
    season = 2 * np.pi * calendar.day_of_year.to_numpy() / 365.25
    harmonics = range(1, 1 + min(3, len(calendar) // (DAYS_PER_HARMONIC * DAY)))
    waves = [wave(k * season) for k in harmonics for wave in (np.sin, np.cos)]
    local, utc = (times.tz_localize(None) for times in (study.times.tz_convert(study.timezone), study.times))
    offset = (local - utc).total_seconds().to_numpy()
    christmas_terms = [
        (christmas >= 0) & (christmas <= 9) & working_day,
        # The weeks either side fade in and out, since a term with edges would put steps into the residual.
        *(np.interp(christmas, days, [0, 1, 0]) for days in ((-8, -2, -1), (9, 10, 19))),
        (christmas >= -1) & (christmas <= 9),
        christmas == 0,
    ]
    columns = [
        *([np.eye(7)[np.where(holiday, 6, weekday)], holiday] if each_weekday else [working_day, ~working_day]),
        offset > offset.min(),
        *(christmas_terms if with_christmas else []),
        *waves,
        *(np.where(working_day, 0, wave) for wave in waves[:2]),
        *_weather_terms(study),
    ]
    return np.column_stack(columns).astype("float32")


def _weather_terms(study: Study) -> list[np.ndarray]:
    """Leading components of the weather and of its recent mean, with a bend so that heating can switch off."""
    if study.weather is None:
        return []
    weather = ((study.weather - study.weather.mean()) / study.weather.std()).fillna(0)
    strengths, directions = np.linalg.eigh(np.atleast_2d(np.cov(weather.T)))
    leading = np.argsort(-strengths)[:MOST_WEATHER_COMPONENTS]
    leading = leading[strengths[leading] > 1e-6]
    now = weather @ (directions[:, leading] / np.sqrt(strengths[leading]))
    recent = now.ewm(span=DAY).mean()
    return [now.to_numpy(), np.abs(now.to_numpy()), recent.to_numpy()]


@dataclass(frozen=True)
class Ridge:
    """One ridge regression per local half-hour of the day, for a whole block of substations in one solve."""

    penalty: float = 1.0
    each_weekday: bool = True
    with_christmas: bool = True
    block = 32

    def inputs(self, study: Study) -> np.ndarray:
        return np.column_stack(
            [study.calendar.slot.to_numpy("float32"), linear_inputs(study, self.each_weekday, self.with_christmas)]
        )

    def predict(self, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray, test: np.ndarray) -> np.ndarray:
        """Test rows by substations by one output."""
        predicted = np.empty(targets.shape, "float32")
        size, slots = inputs.shape[1] - 1, inputs[:, 0].copy()
        # The sums of products are symmetric, so only half are worked out.
        left, right = np.triu_indices(size)
        grams = np.empty((targets.shape[1], size, size))
        for slot in range(DAY):
            rows = np.flatnonzero(slots == slot)
            x, weight = inputs[rows, 1:], weights[rows]
            terms = x.T.copy()
            grams[:, left, right] = grams[:, right, left] = weight.T @ (terms[left] * terms[right]).T
            moments = (weight * targets[rows]).T @ x
            coefficients = np.linalg.solve(grams + self.penalty * np.eye(size), moments[:, :, None])[:, :, 0]
            predicted[rows] = x @ coefficients.T.astype("float32")
        return predicted[test, :, None]


@dataclass(frozen=True)
class Trees:
    """XGBoost: the mean, or the given quantiles. Depth, leaf weight and bins are the published model's.

    Rows are thinned to about `most_rows`, by a stride that shares no factor with the week.
    """

    quantiles: tuple[float, ...] = ()
    rounds: int = 60
    rate: float = 0.2
    most_rows: int = 12_000
    use_weather: bool = True
    block = 1

    def inputs(self, study: Study) -> np.ndarray:
        inputs = tree_inputs(study)
        return inputs if self.use_weather or study.weather is None else inputs[:, : -study.weather.shape[1]]

    def predict(self, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray, test: np.ndarray) -> np.ndarray:
        """Test rows by one substation by sorted quantiles."""
        import xgboost

        train = np.flatnonzero(weights[:, 0])
        train = train[thinned(len(train), self.most_rows)]
        weight = weights[train, 0] / weights[train, 0].mean()
        settings: dict = {"max_depth": 5, "eta": self.rate, "max_bin": 64, "min_child_weight": 5, "nthread": 1}
        if self.quantiles:
            settings |= {"objective": "reg:quantileerror", "quantile_alpha": list(self.quantiles)}
        data = xgboost.QuantileDMatrix(inputs[train], targets[train, 0], weight=weight, max_bin=64, nthread=1)
        predicted = xgboost.train(settings, data, self.rounds).inplace_predict(inputs[test])
        return np.sort(predicted.reshape(len(test), 1, -1))
