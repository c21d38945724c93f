days_ahead: [14, 60]
cuts: 1
least_days: 200
