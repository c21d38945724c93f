record_days: 20
copies: 2
further_copies: 1
controls: 1
replay_substations: 1
replay_sizes: [1.0]
published_model: { profile_weeks: 2, unit_step_mw: 0.5 }
spell_rates: [2.0]
floors_mva: [0.5]
power_factors: []
upward_shares: [0.2]
lowered_mw: [1.0]
draws: 2
