most_substations: 32 # a larger study is sampled, in linked clusters
seed: 0 # of the week shifts

# Unexplained odd-month alarms for 16 substations over 4.5 years, scaled to the study's size.
screen_budgets: [20, 80]
logistic_budget: 80
training_transfers: 540 # for the logistic score

# Further tables to audit, as name: file, relative to the study file. Each needs start, end, donor and receivers.
shifts_files: {}

window_hours: 24 # an alarm this close to a closure's start or end is near it
other_window_hours: [6, 48] # also tried
shifts: 200 # how many times the alarms are moved by whole weeks, to measure luck
shift_weeks: [3, 100] # the shortest and longest of those moves
same_season_weeks: [3, 12] # the same, for moves that keep the season
resamples: 1000 # of months, for the intervals
least_months: 5 # with alarms, for an interval and for the rescaled estimator

# Pre-registered, with the published bars, and judged on the point estimates. The share must also lie above that of
# `above_shifts` of the week shifts.
prediction:
  screen_budget: 20
  least_near_share: 0.30
  least_excess: 0.15
  most_false_per_match: 3
  above_shifts: 0.975

# Checks of the estimators. Thinning the log needs a simulated study.
random_draws: 200 # sets of alarms thrown at random
missing_shares: [0, 0.125, 0.25, 0.375, 0.5] # of the log
thinning_draws: 10 # for each share

published:
  source: Open Climate Fix's experiment 254, on real readings from 16 of NGED's substations over 4.5 years
  verdict: supported
  # By the source that stands in its place here. All are counted per substation, against labels of over a day.
  counterparts:
    Screen, budget 20:
      code: LR_b20
      alarms: 102.3
      precision: {value: 0.453, low: 0.333, high: 0.555}
      false_per_match: {value: 2.66, low: 1.67, high: 4.86}
    Screen, budget 80:
      code: LR_b80
      alarms: 245.3
      precision: {value: 0.281, low: 0.197, high: 0.371}
      false_per_match: {value: 7.35, low: 4.77, high: 12.50}
    Logistic score:
      code: RO_b80
      alarms: 296
      precision: {value: 0.249, low: 0.166, high: 0.332}
      false_per_match: {value: 11.70, low: 7.34, high: 21.18}
    Pair alarm:
      code: PG_g70
      alarms: 85
      precision: {value: 0.181, low: 0.028, high: 0.340}
      false_per_match: {value: 23.22, low: 9.61, high: 80.02}
