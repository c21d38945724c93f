# A larger fleet is sampled down to this many substations for the plots and the noise figures.
substations_shown: 32
# The most masked stretches that the timeline marks, and how many of each cause are plotted close up.
stretches_marked: 2000
examples_per_cause: 3
use_weather: true
# The residual plots share this many points. Beyond it they are thinned, which keeps the page to about 3 MB.
residual_points: 1350000
# A 24-hour step of this many noise units is what the published detector raises an alarm at.
clear_step_units: 4.0
# How near to the published medians a simulated network must be. The first two are differences, the last a share.
bars:
  autocorrelation_30_minutes: 0.05
  autocorrelation_1_day: 0.1
  noise_and_tails: 0.25
