most_substations: 32 # a larger study is sampled, in linked clusters
seed: 0 # of the training and planned injections; the fresh draw uses the next one

transfers:
  training: 540 # in odd months, each in five shapes
  scored: 620 # in even months, 25% to 40% of the receiving load for over a day, each in three shapes
  each_other_band: 55

# Unexplained odd-month alarms for 16 substations over 4.5 years, scaled to the study's size.
budget: 80
budget_curve: [10, 20, 40, 80, 160, 320]
veto_units: 2.0
post_hoc_veto_units: 1.0
end_rule: strongest opposite step # of the contrasts; or "tracked", or "first return"
resamples: 20000
least_months: 5 # with scored transfers; with fewer the intervals are too rough, and every verdict is inconclusive

# Pre-registered. A score is supported if it gains `least_gain` over the single series and its intervals against
# that and every arm in `must_also_beat` lie above zero. It is refuted if its interval lies below `least_gain`.
planned:
  scores: [Lookup, Logistic]
  baselines: [Single series, Neighbour gate, Neighbour veto]
  must_also_beat: [Neighbour gate]
  least_gain: 0.02
  level: 0.95 # for all contrasts together (Bonferroni)

# Pre-registered: one contrast with the single series, on a fresh draw of injections, by the same rule.
follow_up:
  score: Logistic with same-sign count
  least_gain: 0.02
  level: 0.95
