# Alarms per substation-year. With null, the default threshold holds.
budget: null
shifts_plotted: 20
# A larger fleet is sampled down to this many substations for the residual plots and the trials.
substations_tried: 32
residual_points: 500000
seed: 7
# The comparison with the published arms: injections in the headline band and in each other, and passes over the record.
headline_injections: 260
injections_per_band: 45
most_batches: 6
sensitivity:
  hours: [4, 24, 168]
  chance: 0.8
  worlds: 10
ablation:
  worlds: 1
  alarms_a_year: 4.0
# Pre-registered: MW-weighted recall of large, long injections at the published alarm budget.
least_recall: 0.9
