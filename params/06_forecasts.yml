# A larger fleet is sampled down to this many substations.
substations_tried: 16
# Each forecast is scored over these days: two weeks and a year.
days_ahead: [14, 365]
# The record is cut at so many dates, each with at least this many days behind it.
cuts: 4
least_days: 365
# The rival rescales its forecast to the last so many days.
recent_days: 28
# "Near the peak" is this share of the days ahead: those with the highest peaks.
peak_share: 0.1
# Upstream's experiments, with a perfect detector.
published_gain: 0.0042
