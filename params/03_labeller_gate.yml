# The labeller gate. The neighbour-scores and audit pages use its labelled set, and are rebuilt when this file changes.
seed: 0 # of the deal
most_substations: 32 # a larger study is sampled, in linked clusters

# `large` cards are further injected ones of 25% or more lasting 6 hours or more. Each edge ramps over a number of
# half-hours drawn between `ramps`. The development and test sets are the published ones, but for the `alarm` cards:
# up to so many placebos, timed at alarms that the log does not explain.
cards:
  development: {injected: 50, placebo: 40, jittered: 10, large: 0, shapes: [donor profile], ramps: [0, 0]}
  test: {injected: 150, placebo: 120, jittered: 30, large: 60, alarm: 200, shapes: [donor profile], ramps: [0, 0]}
  training:
    injected: 650
    placebo: 1000
    jittered: 150
    large: 0
    alarm: 600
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
# A band of size and duration with fewer test cards than this is not trusted.
least_cards_in_band: 10

# The largest share of its training placebos that the learned labeller's threshold lets through.
training_placebo_rate: 0.005
# The log odds by which it must also find a transfer likelier than an alarm. More rejects more of both.
alarm_margin: 1.0

hindsight:
  # Interleaved month folds. folds: null, rounds: 150 and rate: 0.1 give the published folds, recency weights and
  # trees, at many times the cost. The inputs stay ours.
  folds: 5
  rounds: 20
  rate: 0.2
  # Each fit is thinned to about this many readings. The published model used them all.
  most_rows: 6000
  # How many substations are refitted to compare logged with random exclusion.
  substations_refitted: 6

language_model:
  # true sends the cards' readings and times, but no names, to `address`. That may be a paid service, or a
  # server on your own machine, such as http://127.0.0.1:8080.
  run: false
  model: claude-sonnet-5-6
  address: https://api.anthropic.com
  # `messages` is Anthropic's. `chat` is Chat Completions, which suits a local server.
  api: messages
  # The environment variable that holds the key, or null for a local server that needs none.
  key_variable: ANTHROPIC_API_KEY
  cards_per_request: 10
  max_tokens: 16000
  # A pass over the cards is estimated first, and stops before it would use more tokens than this.
  token_budget: 5000000
  # Of a request that was rate-limited or failed on the way, with `api: messages`.
  retries: 5
  # Where replies are kept, so that none is paid for twice: an absolute path, or null for the user's data folder.
  replies_folder: null

published:
  source: Open Climate Fix's experiment 41, on real readings from 16 of NGED's substations
  verdict: partly supported
  checks:
    rules:
      {placebo_visible: 0.025, placebo_conserved: 0, recall_planned: 0.65, recall: 0.64, onset: 1, end: 0.97,
       mw_error: 0.22, receivers_named: 0.53, jittered: 1, event_f1: 0.52}
    Sonnet:
      {placebo_visible: 0, placebo_conserved: 0, recall_planned: 0.74, recall: 0.76, onset: 0.99, end: 1,
       mw_error: 0.11, receivers_named: 0.35, jittered: 1, event_f1: 0.68, kappa: 0.79}
  # Counts, as [hits, total]. Large, long transfers found:
  found:
    rules: {All: [60, 94], Metered receiver: [41, 52], Only the donor steps: [19, 42]}
    Sonnet: {All: [71, 94], Metered receiver: [46, 52], Only the donor steps: [25, 42]}
  # Main receivers that Sonnet named:
  receivers:
    1 metered receiver: [6, 27]
    2 metered receivers: [14, 37]
    3 metered receivers: [7, 11]
    MVA meter: [20, 54]
    MW meter: [7, 21]
    Called conserved: [26, 58]
    Called one-sided: [1, 17]
  # Unexplained alarms labelled visible:
  alarms: [9, 148]
  # Substations where logged exclusion beat random exclusion, and clearly so:
  exclusion_gains: [5, 6]
  clear_exclusion_gains: [2, 6]
  mean_z_beside_closures: 0.004
  outside_band_beside_closures: 0.194
  tokens_per_card: 12900
