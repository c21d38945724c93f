# A period's peak counts as distorted when undoing the shifts changes it by more than this share.
distorted_share: 0.02
# A period with a smaller share of its readings than this is listed, but its peak is not counted.
least_coverage: 0.5
# One with at least this share counts as whole. Only whole periods' energy is quoted.
whole_coverage: 0.95
peaks_shown: 15 # in the figure of the most distorted
# Growth is fitted to the latest so many seasons that have at least this share of their readings.
trend_years: 6
well_read: 0.8
# Peaks are forecast, and ratings tested, this many years past the last of those.
years_ahead: 10
