most_substations: 32 # a larger study is sampled, in linked clusters
seed: 0

# Unexplained odd-month alarms for 16 substations over 4.5 years, scaled to the study's size.
screen_budgets: [20, 80]
logistic_budget: 80
training_transfers: 540 # for the logistic score

# Further tables to audit, as name: file, relative to the study file. Each needs start, end, donor and receivers.
shifts_files: {}

window_hours: 24
other_window_hours: [6, 48]
shifts: 200
shift_weeks: [3, 100]
same_season_weeks: [3, 12]
resamples: 1000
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
random_draws: 200
missing_shares: [0, 0.125, 0.25, 0.375, 0.5]
thinning_draws: 10
