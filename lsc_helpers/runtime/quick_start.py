"""Import this before plotly or Jupyter, and only in a process that LSC starts. It saves several seconds.

Both import jsonschema, which imports this optional parser if it is installed. The parser builds its grammars at once,
and serves only to check the "iri" format, which no notebook uses.
"""

import sys

sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
