import json
import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from lsc_helpers.evaluation.intervals import Estimate
from lsc_helpers.figures.shift import shift_labels
from lsc_helpers.pages.packing import packed
from lsc_helpers.pages.shift_tables import net_energy, shift_table, shift_totals
from lsc_helpers.pages.tables import download_text, plot_links, table_cells
from lsc_helpers.shifts.tables import CUSTOMER, FAULT, make_shifts

ZONE, LABELS = "Europe/London", {"a&1": "<Ash>", "b": "=Birch"}
ROWS = pd.DataFrame(
    {
        "Start": pd.to_datetime(["2024-07-01 12:00", "2024-12-01 12:00"], utc=True),
        "End": pd.to_datetime(["2024-07-02 00:30", None], utc=True),
        "Donor": ["a&1", ""],
        "Receivers": [(), ("b", "a&1")],
        "<i>": [-0.07, np.nan],
        "Recall": [Estimate(0.3, 0.2, 0.4), 0.5],
    }
)


def texts(row):
    return [re.sub("<.*?>", "", cell) for cell in re.findall("<td.*?</td>", row)]


def test_cells_show_local_time_names_dashes_and_text_as_text():
    head, rows = table_cells(ROWS, ZONE, LABELS, {"<i>": ".0%", "End": "%b %Y"}, {})
    assert "<i>" not in head
    assert texts(rows[0]) == ["2024-07-01 13:00", "Jul 2024", "&lt;Ash&gt;", "unmetered", "-7%", "0.30 (0.20 to 0.40)"]
    assert texts(rows[1]) == [
        "2024-12-01 12:00",
        "\N{EN DASH}",
        "unmetered",
        "=Birch, &lt;Ash&gt;",
        "\N{EN DASH}",
        "0.50",
    ]
    assert re.findall('data-value="(.*?)"', rows[0]) == ["1719835200.0", "1719880200.0", "-0.07", "0.3"]
    assert 'href="#substation=a%261"' in rows[0]


def test_a_row_with_a_start_and_substations_leads_to_their_plot():
    assert plot_links(ROWS, ZONE, LABELS) == {
        "Start": [
            "#start=2024-07-01T13:00&end=2024-07-02T01:30&substation=a%261",
            "#start=2024-12-01T12:00&end=&substation=b&substation=a%261",
        ]
    }


def test_a_download_has_numbers_as_numbers_and_local_time_beside_utc():
    assert download_text(ROWS.drop(columns="End"), ZONE, LABELS).splitlines() == [
        "Start,Start (local),Donor,Receivers,<i>,Recall,Recall (low),Recall (high)",
        "2024-07-01T12:00:00Z,2024-07-01 13:00,<Ash>,unmetered,-0.07,0.3,0.2,0.4",
        "2024-12-01T12:00:00Z,2024-12-01 12:00,unmetered,'=Birch; <Ash>,,0.5,,",
    ]


def test_the_last_digits_of_a_plots_numbers_do_not_reach_the_page():
    def spec(error):
        values = np.array([0, 0.25, np.nan, 3]) + error
        return packed(json.loads(go.Figure(go.Scatter(x=values, y=[0.1 + error])).to_json())["data"])

    assert json.dumps(spec(1e-9)) == json.dumps(spec(-1e-9))
    assert spec(1e-9)[0]["x"] == [0, 0.25, None, 3]


@pytest.fixture
def one_of_each(logged_chain):
    study = logged_chain(("a", "b", "2023-01-01", "2023-01-02"))
    start, end = study.times[[10, 30]]
    usual = {"start": start, "end": end, "moved_mw": 2, "permanent": False, "undone": True, "closure": "unlogged"}
    usual |= {"chance": 0.9, "status": "unreviewed", "note": ""}
    differences = {
        "both": {"closure": "C1"},
        "one": {},
        "for good": {"end": None, "permanent": True, "undone": False},
        "outage": {"kind": FAULT},
        "stop": {"kind": CUSTOMER, "undone": False},
        "open": {"end": None, "undone": False},
    }
    legs = [{"id": name, "substation": "a", "mw": -2} for name in differences]
    events = [{"id": name, **usual, **own} for name, own in differences.items()]
    return study, make_shifts(events, [*legs, {"id": "both", "substation": "b", "mw": 2}])


def test_totals_count_each_kind_once_and_only_temporary_shifts_energy(one_of_each):
    totals = shift_totals(*one_of_each)
    assert totals[:5] == (2, 1, 1, 40, 1)
    assert totals.log == "No log entry explains 1 of the 2 temporary shifts."
    assert totals.found == (
        "2 temporary shifts, 1 permanent move, 1 outage or meter fault, 1 stop of a large customer and "
        "1 one-sided step that has not ended"
    )


def test_an_outage_is_called_one_and_has_no_receiver(one_of_each):
    study, shifts = one_of_each
    outage = shifts.where(shifts.events.id == "outage")
    assert ", Outage at a, " in shift_labels(study, outage)[0]
    assert shift_table(study, outage).Receivers.isna().all()


def test_the_unmetered_remainder_is_named_and_a_switch_back_is_no_second_shift(one_of_each):
    study, shifts = one_of_each
    usual = shifts.events.iloc[0].to_dict()
    events = [usual | {"id": "away"}, usual | {"id": "back", "start": study.times[14], "end": study.times[18]}]
    sides = [("away", "a", -2), ("away", "b", 0.5), ("back", "b", -2), ("back", "a", 2)]
    pair = make_shifts(events, [dict(zip(("id", "substation", "mw"), side, strict=True)) for side in sides])
    assert shift_table(study, pair).Receivers.tolist() == [("b", "unmetered"), ("a",)]
    assert net_energy(study, pair) == 2 * (10 - 2)
