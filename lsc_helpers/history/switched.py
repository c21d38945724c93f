"""The load that normal power puts back, in the form that NGED asks for."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lsc_helpers.history.moves import Move
from lsc_helpers.screening.table import Table, stack
from lsc_helpers.screening.weighing import UNMETERED
from lsc_helpers.study.model import Study
from lsc_helpers.study.time import STAMP

# Receivers that leave less than this share of the load have had it all.
LEAST_UNMETERED = 0.01


def switched_power(study: Study, moves: list[Move]) -> pd.DataFrame:
    """A row per donor, recipient and half-hour, stamped at its END. An unmetered side's id is null."""
    empty = {name: np.zeros(0, int) for name in ("donor", "recipient", "stamp", "mean", "variance")}
    flows = pd.DataFrame(stack([empty, *(flow for move in moves for flow in _flows(move))]))
    summed = flows.groupby(["donor", "recipient", "stamp"], as_index=False).sum()
    is_number = study.ids.str.fullmatch(r"0|[1-9][0-9]{0,9}").all() and study.ids.astype("int64").max() < 2**31
    ids = study.ids.astype("int64").astype("Int32").array if is_number else study.ids.array
    return pd.DataFrame(
        {
            "donor_time_series_id": ids.take(summed.donor.to_numpy(), allow_fill=True),
            "recipient_time_series_id": ids.take(summed.recipient.to_numpy(), allow_fill=True),
            "time": study.times[summed.stamp] + STAMP,
            "switched_power_MW_mean": summed["mean"].astype("float32"),
            "switched_power_MW_std": np.sqrt(summed.variance).astype("float32"),
        }
    )


def _flows(move: Move) -> Iterator[Table]:
    """One table for each recipient."""
    gains, (rows,) = move.shares > 0, np.nonzero(move.mw > 0)
    recipients = dict(zip(move.columns[gains], move.shares[gains], strict=True))
    if (unmetered := 1 - sum(recipients.values())) > LEAST_UNMETERED:
        recipients[UNMETERED] = unmetered
    for recipient, share in recipients.items():
        yield {
            "donor": np.full(len(rows), move.columns[0] if move.has_donor else UNMETERED),
            "recipient": np.full(len(rows), recipient),
            "stamp": rows + move.rows.start,
            "mean": move.mw[rows] * share,
            "variance": (move.error * move.on[rows] * share) ** 2,
        }
