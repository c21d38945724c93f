"""Put the simulated network together."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lsc_helpers.runtime.cache import cached
from lsc_helpers.runtime.parallel import parallel_map
from lsc_helpers.shifts.tables import Shifts
from lsc_helpers.sources.simulator import customers, demand, engine, farms, lasting, meters, network, switching, weather
from lsc_helpers.sources.simulator.engine import Engine
from lsc_helpers.study.calendar import local_calendar
from lsc_helpers.study.closures import closure_sides
from lsc_helpers.study.model import Study, build_study
from lsc_helpers.study.time import DAY, STAMP, YEAR, to_stamps, to_times

FIRST_STAMP = "2022-01-01"
TIMEZONE = "Europe/London"
HOLIDAYS = "GB-ENG"
# One meter in this many is installed up to a third of the way through the record.
LATE_METER_EVERY = 16
# A substation's rating, as a multiple of its mean load.
RATING_OF_LOAD = (1.8, 2.6)


@dataclass(frozen=True)
class Simulation:
    """A study and the truth about it.

    readings: the study's power before faults were masked.
    shifts: every transfer. Events also have closure ("" if unlogged), visible, stamps, share_of_donor,
        share_of_receiving, metered_receiver, programme (single, staged, daily or permanent) and permanent.
        Each stage or day is an event, and a permanent one has no end.
    normal_power: what sound meters would have read with temporary transfers undone and permanent ones left in.
    current_power: the same, had the final arrangement always held.
    customer_stops: the large customers' stops, which are no transfers; substation, start, end, mw.
    """

    study: Study
    readings: pd.DataFrame
    shifts: Shifts
    normal_power: pd.DataFrame
    current_power: pd.DataFrame
    customer_stops: pd.DataFrame
    engine: Engine


@cached
def simulate(
    seed: int = 0,
    substations: int = 16,
    years: float = 4.5,
    transfers: bool = True,
    lasting_changes: bool = False,
    generation: bool = False,
    meter_faults: bool = False,
) -> Simulation:
    """The demo network at any size. Switching transfers off changes nothing else, the log included.

    lasting_changes: add seasons, local weather, customers that come or go, projects and a replacement.
    generation: add solar and wind farms at about half of the substations.
    meter_faults: add readings that are scaled or offset for a time, and lines drawn across outages.
    """

    def stream(*key: int) -> np.random.Generator:
        """Each part draws from its own stream, so that changing one leaves the others as they were."""
        return np.random.default_rng([seed, *key])

    times = pd.date_range(FIRST_STAMP, periods=round(years * YEAR / DAY) * DAY, freq=STAMP, tz="UTC", name="time")
    calendar = local_calendar(times, TIMEZONE, HOLIDAYS)
    sites = network.make_substations(stream(0), substations)
    host = int(np.argmax((sites.unit == "MVA") * 2 + (sites.solar_mw == 0)))
    sites.loc[sites.index[host], ["load_mw", "solar_mw"]] = engine.HOST_LOAD_MW, 0.0
    sites["rating"] = (sites.load_mw * stream(15).uniform(*RATING_OF_LOAD, substations)).round(1)
    true_weather = weather.make_weather(stream(1), times)
    regional = demand.regional_factor(stream(2), len(times))
    customer_mw, stops = customers.large_customers(stream(11), sites.load_mw.to_numpy(), len(times))

    def site_demand(column: int) -> np.ndarray:
        others_mw = sites.load_mw.iloc[column] - customer_mw[column]
        load = demand.make_demand(stream(3, column), others_mw, calendar, true_weather, regional) + customer_mw[column]
        for stop in stops[stops.column == column].itertuples():
            load[stop.start : stop.end] -= stop.mw
        return np.asarray(load, "float32")

    def as_table(values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, times, sites.index.rename(None), copy=False)

    gross = np.stack(list(parallel_map(site_demand, range(substations), "Simulating"))).T
    parts = {
        "name": "Simulated network",
        "holidays": HOLIDAYS,
        "neighbours": network.make_links(sites),
        "simulated": True,
    }
    grid = replace(build_study(as_table(gross), TIMEZONE, sites, **parts), power=as_table(gross))
    made, opened = switching.make_switching(stream(4), grid, transfers), dict[int, int]()
    if lasting_changes:
        made, opened = lasting.with_lasting_changes(stream(12), grid, made, host)
        sites.loc[sites.index[list(opened)], "solar_mw"] = 0.0
    closures, truth, readings, normal, current = made
    switched = closure_sides(replace(grid, closures=closures))

    runs_from, jumpy_from = (int(share * len(times)) // DAY * DAY for share in (engine.ENGINE_FROM, engine.JUMPY_FROM))
    output = engine.engine_output(stream(5), times) * (np.arange(len(times)) >= runs_from)
    jumps = engine.jumpy_noise(stream(6), len(times)) * (np.arange(len(times)) >= jumpy_from)
    log_wind = np.log(true_weather.wind.to_numpy())
    windiness = (log_wind - log_wind.mean()) / log_wind.std()
    sky = farms.Sky(true_weather.sun.to_numpy(), true_weather.clearness.to_numpy(), windiness)
    for column, site in enumerate(sites.itertuples()):
        behind = demand.make_solar(stream(7, column), site.solar_mw, true_weather) if site.solar_mw else 0
        if generation:
            behind = behind + site.load_mw * farms.farm_output(stream(13, column), sky)
        at_switching = to_stamps(switched.start[switched.substation == site.Index], times)
        is_mva = site.unit == "MVA"
        if column == host:
            without = meters.add_faults(
                stream(8, column), meters.metered(readings[:, column] + jumps, is_mva), at_switching
            )
            behind = output - jumps
        for arrangement in (normal, current):
            arrangement[:, column] = meters.metered(arrangement[:, column] - behind, is_mva)
        sound = meters.metered(readings[:, column] - behind, is_mva)
        if meter_faults:
            sound = meters.add_miscounts(stream(14, column), sound, calendar.slot.to_numpy())
        readings[:, column] = meters.add_faults(stream(8, column), sound, at_switching)
        if column % LATE_METER_EVERY == LATE_METER_EVERY - 1 and column != host:
            readings[: stream(9, column).integers(len(times) // 3), column] = np.nan
        readings[: opened.get(column, 0), column] = np.nan

    recorded = weather.recorded_weather(stream(10), true_weather)
    study = build_study(as_table(readings), TIMEZONE, sites, **parts, weather=recorded, closures=closures)
    hidden = Engine(
        sites.index[host],
        engine.UNIT_MW,
        pd.Series(output, times),
        times[runs_from],
        times[jumpy_from],
        pd.Series(without, times),
    )
    edges = {edge: to_times(stops[edge], times) for edge in ("start", "end")}
    customer_stops = pd.DataFrame({"substation": study.ids[stops.column], **edges, "mw": stops.mw})
    return Simulation(study, as_table(readings), truth, as_table(normal), as_table(current), customer_stops, hidden)
