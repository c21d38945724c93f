"""What a notebook hands to the report: each output carries its part of the page beside what JupyterLab shows."""

from typing import Any

# A part of a page, such as a figure or a paragraph: its `kind`, and what the page template needs for that kind.
Block = dict[str, Any]

BLOCK_TYPE = "application/vnd.lsc.block+json"
PLOTLY_TYPE = "application/vnd.plotly.v1+json"
# An environment variable, set only in a kernel that runs for the report: as JSON, the changed parameters of the
# notebook and of each that it depends on.
REPORT_VARIABLE = "LSC_REPORT"
