shifts_plotted: 4
headline_injections: 30
injections_per_band: 4
most_batches: 2
sensitivity:
  worlds: 2
ablation:
  worlds: 1
