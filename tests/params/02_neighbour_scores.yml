transfers: { training: 30, scored: 20, each_other_band: 4 }
resamples: 500
draws: 2
