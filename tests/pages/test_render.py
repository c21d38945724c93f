import re
from base64 import b64decode
from pathlib import Path

from lsc_helpers.pages.render import site_files

SMALL, LARGE, EXPORT = "a\nŌtāhuhu\n", "a\n" + "1\n" * 500_000, "b\n2\n"
BLOCKS = [
    *({"kind": "table", "html": "", "caption": "", "csv": text} for text in (SMALL, LARGE)),
    {"kind": "export", "name": "labels.csv", "text": EXPORT, "html": ""},
]


def downloads(standalone):
    files = site_files({"07_try": BLOCKS}, {"07_try": Path()}, "0" * 64, standalone)
    targets = re.findall(r'download="[^"]+" href="([^"]+)"', files["07_try.html"].decode())
    return files, [(files.get(target) or b64decode(target.partition(",")[2])).decode() for target in targets]


def test_large_tables_and_exports_lie_beside_a_small_page():
    files, contents = downloads(standalone=False)
    assert contents == [SMALL, LARGE, EXPORT]
    assert files["07_try/labels.csv"].decode() == EXPORT
    assert len(files["07_try.html"]) < 50_000


def test_a_standalone_page_holds_every_download():
    files, contents = downloads(standalone=True)
    assert contents == [SMALL, LARGE, EXPORT]
    assert list(files) == ["07_try.html"]
