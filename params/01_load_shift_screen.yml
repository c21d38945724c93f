# Alarms per substation-year. With null, the default threshold holds.
budget: null
# A larger fleet is sampled down to this many substations for the trials.
substations_tried: 32
seed: 7 # of every draw of transfers
# The comparison with the published method: injections in the headline band and in each other, and passes over the record.
headline_injections: 360
injections_per_band: 30
most_batches: 4
# Pre-registered: how the aimed screen ranks its candidates. These were set on simulator seeds 0 to 2.
aim:
  least_hours: 20 # a day, with each edge 2 hours out
  large_share: 0.2 # of the receiving load: a candidate of this size has half weight
  sharpness: 5 # how quickly that weight rises with the share
  length_exponent: 0.5 # the weight falls as the length to this power
# Pre-registered: the aimed screen's MW-weighted recall of large, long injections, at the published alarm budget.
least_recall: 0.9
least_months: 5 # with large, long injections; with fewer the intervals are too rough for a verdict
# In these two, `shares` bound a transfer's share of its donor's load.
promptness:
  hours: [2, 6, 24, 96] # the transfers' ages when the record is cut
  looks: 20 # each screens `history_days` afresh
  history_days: 120
  shares: [0.1, 0.5]
restoration:
  spacing_days: 90 # each substation is tried as a donor once in this long
  shares: [0.1, 0.5]
sensitivity:
  hours: [4, 24, 168] # how long the losses last
  chance: 0.8 # of an alarm, at the size that is reported
  worlds: 8 # passes over the record
ablation:
  years: 2.0 # the latest ones
  worlds: 1
  alarms_a_year: 4.0 # per substation

published:
  source: Open Climate Fix's experiments 82, 130 and 195, on 16 of NGED's substations
  # Of RO-NC, on its best residual and on XGBoost's.
  best_recall: {value: 0.794, low: 0.719, high: 0.855}
  xgboost_recall: {value: 0.770, low: 0.665, high: 0.857}
  # How long after its start a shift is known: to RO-NC, to the neural re-ranker, and to the pair alarm.
  hours_late: {best: 48, reranker: 96, pair: 6}
