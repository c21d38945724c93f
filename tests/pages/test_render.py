import re
from base64 import b64decode, b64encode
from pathlib import Path

import numpy as np

from lsc_helpers.pages.parts import Records
from lsc_helpers.pages.render import site_files

SMALL, LARGE, EXPORT = "a\nŌtāhuhu\n", "a\n" + "1\n" * 500_000, "b\n2\n"
BLOCKS = [
    *({"kind": "table", "html": "", "rest": "", "rows": 0, "caption": "", "csv": text} for text in (SMALL, LARGE)),
    {"kind": "export", "name": "labels.csv", "text": EXPORT, "html": ""},
]


def downloads(standalone):
    files = site_files({"07_try": BLOCKS}, {"07_try": Path()}, "0" * 64, standalone)
    targets = re.findall(r'download="[^"]+" href="([^"]+)"', files["07_try.html"].decode())
    return files, [(files.get(target) or b64decode(target.partition(",")[2])).decode() for target in targets]


def test_large_tables_and_exports_lie_beside_a_small_page():
    files, contents = downloads(standalone=False)
    assert contents == [EXPORT]
    assert any(len(content) > len(LARGE) for name, content in files.items() if name != "07_try.html")
    assert files["07_try/labels.csv"].decode() == EXPORT
    assert len(files["07_try.html"]) < 50_000


def test_a_standalone_page_holds_every_download():
    files, contents = downloads(standalone=True)
    assert contents == [EXPORT]
    assert len(files["07_try.html"]) > len(LARGE)
    assert list(files) == ["07_try.html"]


def fleet(standalone):
    """1,161 records of a real size, and a page that links to the last and has many plots."""
    noise = np.random.default_rng(0)
    text = b64encode(noise.bytes(15_000)).decode()
    records = Records("", {f"#substation=s{place}": text for place in range(1161)})
    specs = [{"layout": {}, "data": b64encode(noise.bytes(40_000)).decode()} for _ in range(60)]
    blocks = [{"kind": "figure", "spec": spec, "caption": ""} for spec in specs[: 1 if standalone else None]]
    blocks.append({"kind": "html", "html": '<a href="#start=2024-01-01T00:00&amp;end=&amp;substation=s1160">a</a>'})
    return site_files({"07_try": blocks}, {"07_try": Path()}, "0" * 64, standalone, records)


def test_a_fleets_page_stays_small_and_its_records_lie_beside_it():
    files = fleet(standalone=False)
    assert len(files["07_try.html"]) < 1.2e6
    assert sum(name.startswith("data/substation-") for name in files) == 1161


def test_a_standalone_page_can_be_emailed_and_takes_the_records_that_it_links_to_first():
    page = fleet(standalone=True)["07_try.html"]
    assert len(page) < 14e6
    assert b'data-part="substation-1160"' in page
    assert b'data-part="substation-1159"' not in page
