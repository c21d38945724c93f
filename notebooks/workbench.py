# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Workbench
#
# Choose **Run ▸ Run All Cells**. The first run on a study fits the screen, and later runs start in seconds. To open
# another study, give its file to `load_study` below, or start with `lsc lab FILE`.
#
# - **Explore.** Pick a substation and a period, drag on the chart to zoom, or click a shift to open it. In a real
#   shift the donor's residual steps down, and a receiver's steps up at the same time.
# - **Review.** Choose the shifts and their order under *Queue*. Each decision is added at once to `decisions.csv`
#   beside the study file. It overrides the screen in its tables, in normal power and on every page. To add a shift
#   that the screen missed, fill in the boxes and choose *Add as a new shift*.
# - **What if.** The sliders add a made-up transfer to a copy of the readings. Nothing is saved.
# - **Alarms.** The threshold and the detector change what is shaded here, and nothing else.

# %%
import os

import lsc_helpers as lsc
from lsc_helpers.workbench.app import Workbench

study = lsc.load_study(os.environ.get("LSC_STUDY"))
workbench = Workbench(study)
workbench
