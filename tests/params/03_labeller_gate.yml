cards:
  development: {injected: 5, placebo: 4, jittered: 1}
  test: {injected: 50, placebo: 40, jittered: 10, large: 30, alarm: 20}
  training: {injected: 120, placebo: 200, jittered: 30}
  unfamiliar: {injected: 10, large: 10}
hindsight: {folds: 2, rounds: 10, rate: 0.4, substations_refitted: 2}
