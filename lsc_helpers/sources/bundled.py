"""Where the notebooks and params are: inside an installed package, or beside the package in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
DEMO_STUDY = BUNDLED / "params" / "studies" / "demo.yml"
TEMPLATES = Path(__file__).with_name("templates")
