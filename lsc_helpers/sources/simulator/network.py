"""Invented substations, their meters and their links."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

NAME_STARTS = ["Alder", "Birch", "Cedar", "Dew", "Elm", "Fern", "Gorse", "Hazel", "Ivy", "Juniper", "Kestrel", "Larch"]
NAME_STARTS += ["Moss", "Nettle", "Otter", "Plover"]
NAME_ENDS = ["wick", "holme", "garth", "mere", "stead", "thorpe", "combe"]
CENTRE = (53.0, -0.5)
SPACING_DEGREES = 0.06
LINKS_PER_SUBSTATION = 30 / 16
MEDIAN_LOAD_MW = 4.5
SOLAR_SHARE = 5 / 16
SOLAR_MW = (3.3, 4.5)


def make_substations(rng: np.random.Generator, count: int) -> pd.DataFrame:
    """Indexed by id: name, unit, latitude, longitude, and the truth about each: load_mw, solar_mw."""
    stems = [start + end for end, start in product(NAME_ENDS, NAME_STARTS)]
    names = [stems[n % len(stems)] + (f" {n // len(stems) + 1}" if n >= len(stems) else "") for n in range(count)]
    side = int(np.ceil(np.sqrt(count)))
    places = (np.column_stack(np.divmod(np.arange(count), side)) - side / 2 + rng.random((count, 2))) * SPACING_DEGREES
    has_solar = rng.permutation(count) < round(SOLAR_SHARE * count)
    columns = {
        "name": names,
        "unit": np.where(rng.permutation(count) < count // 2, "MVA", "MW"),
        "latitude": (CENTRE[0] + places[:, 0]).round(4),
        "longitude": (CENTRE[1] + places[:, 1] / np.cos(np.radians(CENTRE[0]))).round(4),
        "load_mw": MEDIAN_LOAD_MW * np.exp(0.35 * rng.standard_normal(count)),
        "solar_mw": has_solar * rng.uniform(*SOLAR_MW, count),
    }
    return pd.DataFrame(columns, index=pd.Index(names, name="id"))


def make_links(substations: pd.DataFrame) -> pd.DataFrame:
    """Each substation's nearest neighbour, then the shortest other pairs."""
    count = len(substations)
    places = np.column_stack([substations.latitude, substations.longitude * np.cos(np.radians(CENTRE[0]))])
    distance, nearest = (part.reshape(count, -1)[:, 1:] for part in KDTree(places).query(places, min(count, 7)))
    own = np.broadcast_to(np.arange(count)[:, None], nearest.shape)
    distance[:, :1] = 0
    pairs = pd.DataFrame({"a": np.minimum(own, nearest).ravel(), "b": np.maximum(own, nearest).ravel()})
    pairs = pairs.iloc[np.argsort(distance.ravel(), kind="stable")].drop_duplicates()
    pairs = pairs.head(round(LINKS_PER_SUBSTATION * count)).sort_values(["a", "b"])
    return pd.DataFrame({side: substations.index[pairs[side]] for side in "ab"})
