# A larger fleet is sampled down to this many substations.
substations_tried: 16
# The record is cut at so many dates, spread over the time when it has this many days behind it and as many ahead.
cuts: 4
least_days: 365
# The rival rescales its forecast to the last so many days.
recent_days: 28
# "Near the peak" is this share of the days ahead: those with the highest peaks.
peak_share: 0.1
# Upstream's experiments, with a perfect detector.
published_gain: 0.0042
