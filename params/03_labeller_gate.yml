# The labeller gate. The neighbour-scores and audit pages use its labelled set, and are rebuilt when this file changes.
seed: 0
most_substations: 32

# `large` cards are further injected ones of 25% or more lasting 6 hours or more. Each edge ramps over a number of
# half-hours drawn between `ramps`. The development and test sets are the published ones.
cards:
  development: {injected: 50, placebo: 40, jittered: 10, large: 0, shapes: [donor profile], ramps: [0, 0]}
  test: {injected: 150, placebo: 120, jittered: 30, large: 60, shapes: [donor profile], ramps: [0, 0]}
  training:
    injected: 650
    placebo: 1000
    jittered: 150
    large: 0
    shapes: [donor profile, constant MW, receiver profile, fitted mix]
    ramps: [0, 2]
  unfamiliar: {injected: 100, placebo: 0, jittered: 0, large: 60, shapes: [shifted profile], ramps: [3, 4]}

# Pre-registered. All are the published bars but `receivers_right`, without which naming every neighbour would pass.
bars:
  placebo_visible: 0.05
  placebo_conserved: 0.02
  recall: 0.80
  onset: 0.90
  end: 0.80
  mw_error: 0.25
  receivers_named: 0.80
  receivers_right: 0.85
  jittered: 0.80
  kappa: 0.70
# Two sets of cards differ if a classifier separates them with a p-value under this.
leakage_level: 0.001

# The largest share of its training placebos that the learned labeller's threshold lets through.
training_placebo_rate: 0.005

hindsight:
  # Interleaved month folds. The published leave-one-month-out model is folds: null, rounds: 150, rate: 0.1.
  folds: 5
  rounds: 20
  rate: 0.2
  # How many substations are refitted to compare logged with random exclusion.
  substations_refitted: 6

language_model:
  # true sends the cards' readings and times, but no names, to `address`, and is paid for.
  run: false
  model: claude-sonnet-5-6
  address: https://api.anthropic.com
  # The environment variable that holds the key.
  key_variable: ANTHROPIC_API_KEY
  cards_per_request: 10
  max_tokens: 16000
  # Of a request that was rate-limited or failed on the way.
  retries: 5
  # Where replies are kept, so that none is paid for twice: an absolute path, or null for the user's data folder.
  replies_folder: null
