# A yearly peak counts as distorted when undoing the shifts changes it by more than this share.
distorted_share: 0.02
# A year with a smaller share of its readings than this is listed, but not counted.
least_coverage: 0.5
peaks_shown: 15
# Each plot adds about 4 kB to the page.
most_plots: 400
