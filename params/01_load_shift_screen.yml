# Alarms per substation-year. With null, the default threshold holds.
budget: null
# A larger fleet is sampled down to this many substations for the trials.
substations_tried: 32
seed: 7
# The comparison with the published method: injections in the headline band and in each other, and passes over the record.
headline_injections: 360
injections_per_band: 30
most_batches: 4
# Pre-registered: the aimed screen's MW-weighted recall of large, long injections, at the published alarm budget.
least_recall: 0.9
least_months: 5 # with large, long injections; with fewer the intervals are too rough for a verdict
# In these two, `shares` bound a transfer's share of its donor's load.
promptness:
  hours: [2, 6, 24, 96]
  looks: 20 # each screens `history_days` afresh
  history_days: 120
  shares: [0.1, 0.5]
restoration:
  spacing_days: 90 # each substation is tried as a donor once in this long
  shares: [0.1, 0.5]
sensitivity:
  hours: [4, 24, 168]
  chance: 0.8
  worlds: 8
ablation:
  years: 2.0 # the latest ones
  worlds: 1
  alarms_a_year: 4.0

published:
  source: Open Climate Fix's experiments 82, 130 and 195, on 16 of NGED's substations
  # Of RO-NC, on its best residual and on XGBoost's.
  best_recall: {value: 0.794, low: 0.719, high: 0.855}
  xgboost_recall: {value: 0.770, low: 0.665, high: 0.857}
  # How long after its start a shift is known: to RO-NC, to the neural re-ranker, and to the pair alarm.
  hours_late: {best: 48, reranker: 96, pair: 6}
