transfers: { training: 30, scored: 40, each_other_band: 4 }
resamples: 500
