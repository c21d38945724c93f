training_transfers: 30
shifts: 20
resamples: 100
random_draws: 10
missing_shares: [0, 0.5]
thinning_draws: 2
