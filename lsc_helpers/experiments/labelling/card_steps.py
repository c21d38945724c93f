"""The steps near a card's logged edges, measured against each substation's own noise."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from lsc_helpers.expected.least_squares import BLIND, paired_steps, ramped, step_sums
from lsc_helpers.expected.noise import fit_noise
from lsc_helpers.expected.scales import daily_noise, noise_scale, restlessness, stamps_waited
from lsc_helpers.expected.smoothing import mean_change, notable
from lsc_helpers.expected.whitening import fit_filter, hold_over_gaps, innovations
from lsc_helpers.experiments.labelling.cards import SEARCH, Card, rows_between
from lsc_helpers.study.closures import during_closure
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import DAY, WEEK

OFFSETS = np.arange(-SEARCH, SEARCH + 1)
# The stamps over which a step may arrive. A ramp lies inside the transfer.
ARRIVALS = np.array([1, 2, 4])
# A step echoes through the noise filter on the next days, to the end of a short card.
ECHO = 4 * DAY
MARGIN = 3 * DAY
SEASON_DAYS = 31
# A day's mean against the days on both sides varies by this share of its change from one day to the next.
TWO_SIDED = 0.8


@dataclass(frozen=True)
class CardSteps:
    """Arrays run over the card's columns first. Residuals and innovations reach `MARGIN` rows beyond the logged edges.

    mw, error: by column, edge (onset, end), arrival and offset. A gain of load is positive at both edges.
    residual: MW, NaN in gaps. innovation: in units of `scale`, the local SD in MW.
    shapes: by column, arrival and lag, the innovations in MW that a step of 1 MW causes.
    load: mean absolute MW. daily_sd: the usual size in MW of a day's mean residual against the days beside it.
    lasting: by column, the rows and MW of the record's lasting steps, away from closures and from this card.
    """

    card: Card
    mw: np.ndarray
    error: np.ndarray
    residual: np.ndarray
    innovation: np.ndarray
    scale: np.ndarray
    shapes: np.ndarray
    load: np.ndarray
    daily_sd: np.ndarray
    lasting: list[tuple[np.ndarray, np.ndarray]]

    def block(self, first: int, last: int, arrivals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By column, the MW of a steady transfer on rows [first, last), and its standard error."""
        pattern = np.zeros_like(self.innovation)
        for sign, row, arrival in zip((1, -1), (first, last - ARRIVALS[arrivals[1]] + 1), arrivals, strict=True):
            shape = self.shapes[:, arrival, : pattern.shape[1] - int(row)]
            pattern[:, row : row + shape.shape[1]] += sign * shape
        score, information = step_sums(self.innovation, np.ones_like(pattern), pattern / self.scale, np.vecdot)
        information += BLIND**-2
        return score / information, information**-0.5


class StepMeter:
    """The noise model of one study. How noisy the days of a card are is judged from the card itself."""

    def __init__(self, study: Study) -> None:
        # Receivers of one transfer can be two links apart, and must not serve as each other's peers.
        near = [np.unique([*own, *(far for other in own for far in study.linked[other])]) for own in study.linked]
        # A test card's transfer cannot sway the usual power or the usual noise, so a logged one must not either.
        closed = during_closure(study)
        sites = fit_noise(replace(study, power=study.power.mask(closed)), [own.astype(int) for own in near]).sites
        slot = study.calendar.slot.to_numpy()
        self.power = study.power.to_numpy()
        self.residual = self.power - np.array([site.expected(site.power) for site in sites]).T
        self.taps, self.daily_sd = [], np.empty(len(sites))
        self.errors, self.scale = np.empty((2, *self.power.shape), "float32")
        for column, residual in enumerate(self.residual.T):
            known = np.isfinite(residual)
            residual = hold_over_gaps(residual, known)
            self.taps.append(fit_filter(residual, known, slot))
            self.errors[:, column] = innovations(residual, self.taps[-1])
            self.scale[:, column] = _seasonal(noise_scale(self.errors[:, column], known & ~closed[:, column], slot))
            self.daily_sd[column] = TWO_SIDED * daily_noise(residual, known)
        self.lasting = list(map(_lasting_steps, np.where(closed, np.nan, self.residual).T))
        arrivals = [np.ones(stamps) / stamps for stamps in ARRIVALS]
        self.shapes = np.array([ramped(taps.cumsum(), arrivals, WEEK) for taps in self.taps])
        self.load = study.power.abs().mean().fillna(0).clip(lower=1e-3).to_numpy(float)

    def of(self, card: Card) -> CardSteps:
        power, residual, errors, scale = (
            rows_between(values, card.start - MARGIN, card.end + MARGIN, card.columns).T
            for values in (self.power, self.residual, self.errors, self.scale)
        )
        # The filter is linear, so the card's readings can take the place of the study's without a refit.
        change = card.window(self.power, MARGIN).T - power
        residual += change
        known = np.isfinite(residual)
        for place in np.flatnonzero(np.nan_to_num(change).any(axis=1)):
            held = hold_over_gaps(change[place], known[place])
            errors[place] += np.convolve(held, self.taps[card.columns[place]][: len(held)])[: len(held)]
        errors, scale = np.where(known, errors, 0), _local_scale(errors, np.where(known, scale, np.inf), known)
        shapes, load, daily_sd = (each[card.columns] for each in (self.shapes, self.load, self.daily_sd))
        rows = np.array(np.broadcast_arrays(OFFSETS, card.stamps + OFFSETS - ARRIVALS[:, None] + 1)) + MARGIN
        mw, error = paired_steps(errors, scale, known, shapes[:, :, :ECHO], rows)
        mw[:, 1] *= -1
        lasting = []
        for at, sizes in (self.lasting[column] for column in card.columns):
            elsewhere = (at < card.start - DAY) | (at > card.end + DAY)
            lasting.append((at[elsewhere], sizes[elsewhere]))
        return CardSteps(card, mw, error, residual, errors / scale, scale, shapes, load, daily_sd, lasting)


def _lasting_steps(residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and MW of each day's largest step that is made within 90 minutes and holds for half a day."""
    known = np.isfinite(residual)
    quick, held = (mean_change(hold_over_gaps(residual, known), window) for window in (3, DAY // 2))
    sizes = np.sign(quick) * np.minimum(np.abs(quick), np.abs(held)) * (known & (quick * held > 0))
    rows = notable(sizes, 0, DAY // 2)
    return rows, sizes[rows]


def _seasonal(scale: np.ndarray) -> np.ndarray:
    """The mean at each time of day over the surrounding month."""
    days = np.resize(scale, (-(-len(scale) // DAY), DAY))
    return np.asarray(uniform_filter1d(days, SEASON_DAYS, axis=0).ravel()[: len(scale)])


def _local_scale(errors: np.ndarray, usual: np.ndarray, known: np.ndarray) -> np.ndarray:
    """MW. A card's edges are judged against the hours right beside them."""
    recent = restlessness(1.25 * np.abs(errors) / usual, known, stamps=13, trust=1)
    return np.asarray(usual * recent * np.sqrt(stamps_waited(known)))
