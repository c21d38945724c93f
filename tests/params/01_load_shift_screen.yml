headline_injections: 30
injections_per_band: 4
most_batches: 1
promptness: { hours: [6, 96], looks: 2, history_days: 30 }
sensitivity: { worlds: 1 }
ablation: { years: 0.3 }
