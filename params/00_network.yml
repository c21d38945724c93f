# A larger fleet is sampled down to this many substations for the plots and the noise figures.
substations_shown: 32
# The most masked stretches that the timeline marks, and how many of each cause are plotted close up.
stretches_marked: 2000
examples_per_cause: 3
use_weather: true # in expected power, if the study has any
# A 24-hour step of this many noise units is what the published detector raises an alarm at.
clear_step_units: 4.0
# How near to the published medians a simulated network must be. The first two are differences, the last a share.
bars:
  autocorrelation_30_minutes: 0.05
  autocorrelation_1_day: 0.1
  noise_and_tails: 0.25
published:
  source: Open Climate Fix, in experiments 62, 130 and 217
  # Over NGED's trial substations. The noise units were published for a GAM residual, as 0.164 and 0.25 MW, and are
  # scaled here by the published 1.25 to an XGBoost one.
  medians:
    Autocorrelation at 30 minutes: 0.91
    Autocorrelation at 1 day: 0.54
    24-hour noise unit (MW): 0.205
    4-hour noise unit (MW): 0.3125
    Excess kurtosis of the 24-hour step: 5.1
    99.9th percentile of the step (noise units): 5.4
    Steps over 2.5 noise units a year: 27.0
