most_substations: 32 # a larger study is sampled, in linked clusters
seed: 0 # of every draw of transfers

transfers:
  training: 540 # in odd months, each in five shapes
  scored: 620 # a draw: in even months, 25% to 40% of the receiving load for over a day, each in three shapes
  each_other_band: 55
# Draws of scored transfers, which are pooled. One draw's gain varies by about 0.006, a third of the bar.
draws: 5

# Unexplained odd-month alarms for 16 substations over 4.5 years, scaled to the study's size.
budget: 80
budget_curve: [10, 20, 40, 80, 160, 320] # the other budgets that are plotted
veto_units: 2.0 # the neighbours' step, in noise units, at which the veto drops an alarm
post_hoc_veto_units: 1.0 # the same for the stronger veto
end_rule: strongest opposite step # of the contrasts; or "tracked", or "first return"
resamples: 20000 # of months, for the intervals
least_months: 5 # with scored transfers; with fewer the intervals are too rough, and every verdict is inconclusive

# Pre-registered. A score is supported if it gains `least_gain` over the single series and its intervals against
# that and every arm in `must_also_beat` lie above zero. It is refuted if its interval lies below `least_gain`.
planned:
  scores: [Lookup, Logistic]
  baselines: [Single series, Neighbour gate, Neighbour veto]
  must_also_beat: [Neighbour gate]
  least_gain: 0.02
  level: 0.95 # for all contrasts together (Bonferroni)

# Pre-registered: one contrast of `score` with the single series, by the same rule.
# Post hoc: its contrast with `without_count`, which shows what the same-sign count itself adds.
follow_up:
  score: Logistic with same-sign count
  without_count: Logistic
  least_gain: 0.02
  level: 0.95

published:
  source: Open Climate Fix's experiments 58 and 65, on 16 of NGED's substations
  recall:
    Single series: {tracked: 0.455, strongest opposite step: 0.646}
    Neighbour gate: {tracked: 0.389, strongest opposite step: 0.550}
    Neighbour veto: {tracked: 0.459, strongest opposite step: 0.658}
    Stronger veto: {tracked: 0.466, strongest opposite step: 0.666}
    Lookup: {tracked: 0.460, strongest opposite step: 0.651}
    Logistic: {tracked: 0.466, strongest opposite step: 0.665}
    Logistic with same-sign count: {tracked: 0.479, strongest opposite step: 0.681}
  odd_month_recall: 0.491 # of the single series
  gains: # of a score, by baseline
    Lookup:
      Single series: {value: 0.005, low: -0.010, high: 0.014}
      Neighbour gate: {value: 0.101, low: 0.043, high: 0.176}
      Neighbour veto: {value: -0.007, low: -0.036, high: 0.008}
    Logistic:
      Single series: {value: 0.019, low: -0.011, high: 0.062}
      Neighbour gate: {value: 0.116, low: 0.050, high: 0.231}
      Neighbour veto: {value: 0.008, low: -0.028, high: 0.042}
    Logistic with same-sign count:
      Single series: {value: 0.034, low: 0.013, high: 0.091}
      Logistic: 0.016 # the difference of their recalls
  verdicts: {Lookup: refuted, Logistic: inconclusive}
  coefficients: {own_step: 2.59, opposite_step: 2.95, neighbours: -1.11, mva_neighbour: 0, same_sign_count: -0.85}
  metered_share: 0.558
  donor_step: {metered: 8.9, unmetered: 3.3} # medians, in noise units
  threshold: 4.0
  candidates_per_alarm: 6.34
  labelled: {shifts: 35, single_series: 7, fewest: 6, most: 8}
