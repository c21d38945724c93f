"""What a notebook hands to the report: each output carries its part of the page beside what JupyterLab shows."""

from typing import Any

# A part of a page, such as a figure or a paragraph: its `kind`, and what the page template needs for that kind.
Block = dict[str, Any]

BLOCK_TYPE = "application/vnd.lsc.block+json"
PLOTLY_TYPE = "application/vnd.plotly.v1+json"
# An environment variable, set only in a kernel that runs for the report: the changed parameters by notebook, as JSON.
REPORT_VARIABLE = "LSC_REPORT"
