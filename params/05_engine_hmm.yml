# The substation to test at. null: the simulator's host, or else one of typical noise.
substation: null
# MW of one injected unit. null: the simulator's, or else as far above the substation's noise as the demo's is.
# Every other MW value below is for a unit of 2 MW, and is scaled with this one.
unit_mw: null
# A metered generator to replay in place of the simulated engine. The file is relative to the study file:
#   record: {file: generator.csv, column: output, unit_mw: 48}
record: null
record_days: 44 # of the record that is replayed
copies: 9 # the places where it is replayed, for K2
# The further tests use the first few copies.
further_copies: 4
# Draws of added noise and of jumps, which are pooled, since a verdict on one draw is partly luck.
draws: 6
seed: 0 # of the noise, the jumps and the choice of substations
# False alarms are counted at this many other substations.
controls: 6
# To test trust, an engine is replayed into this many other substations (null: all), over the record's last days, with
# units of these shares of the usual size for each one's noise.
replay_substations: 3
replay_days: 270
replay_sizes: [1.0, 0.5]

# Its grid of unit sizes, its two priors, and its other constants, as published.
published_model:
  smallest_unit_mw: 1.0
  largest_unit_mw: 3.5
  unit_step_mw: 0.25
  design_prior_sd_mw: 0.3
  wide_prior_mw: 2.5
  wide_prior_sd_mw: 1.0
  plausible_unit_mw: [1.2, 3.0]
  profile_weeks: 6
  multiplier_days: 14
  deep_mw: 2.5
  positive_spell_mw: 1.5

# Thresholds in noise units, by window in hours: alone, and with the neighbour gate.
step_levels: {24: [4.0, 2.5], 4: [6.0, 3.75]}
block_level: 4.37 # the block detector's

# Further tests: how often the engine starts, and the reactive power that an MVA meter also reads.
spell_rates: [0.5, 2.0]
floors_mva: [0.0, 0.5, 1.0]
power_factors: [0.95, 0.9]
# Two engines together, in units, and a battery's power.
two_sizes: [0.75, 1.0]
battery_mw: 2.0
added_noise_mw: 0.4 # white noise, for the first stress test
# The mirror control is tested with these shares of the jumps upward, and with the load this much lower so that it folds.
upward_shares: [0.8, 0.2]
lowered_mw: [2.0]

published:
  source: Open Climate Fix's experiment 196
  # On K2.
  recall_at_2_or_3: 1.00
  recall_at_1: {value: 0.85, low: 0.79, high: 0.91}
  precision: {value: 0.93, low: 0.89, high: 0.96}
  energy_error: {value: -0.084, low: -0.108, high: -0.058}
  best_detector_recall: 0.24
  # Shares of half-hours flagged: with no engine, on its even months, and in the jumpy months without and with the
  # noise multiplier.
  clean_flagged: 0.007
  even_months_flagged: 0.00008
  jumpy_flagged: 0.43
  multiplier_flagged: 0.39
  controls: 6
  controls_failed: 3

# Pre-registered by the published experiment.
published_bars:
  recall_at_2_or_3: 0.80
  recall_at_1: 0.50
  precision: 0.80
  energy_error: 0.15
  unit_error: 0.15
  flagged_share: 0.03
  active_days_a_month: 1.0

# Set before our model was built.
our_bars:
  recall_at_2_or_3: 0.95
  recall_at_1: 0.90
  precision: 0.95
  energy_error: 0.05
  unit_error: 0.05
  flagged_share: 0.03
  active_days_a_month: 0.5
stress_bars:
  noisy_recall: 0.80
  noisy_precision: 0.80
  jumpy_flagged_share: 0.03
  jumpy_trusted_share: 0.50
  jumpy_recall: 0.70
  jumpy_precision: 0.80
# What a trusted month must mean, pooled over the replays: its flags, and the unit counts that it calls sure, are right
# this often. Set after the first model, and before the present one.
trust_bar: 0.80
