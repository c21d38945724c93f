record_days: 20
copies: 2
further_copies: 1
most_substations: 3
published_controls: 1
published: { profile_days: 10, unit_step_mw: 0.5 }
spell_rates: [2.0]
floors_mva: [0.5]
power_factors: []
upward_shares: [0.2]
lowered_mw: [1.0]
