# A study file describes one network. Paths are relative to this file.
#
#   lsc check study.yml                    what was read, and what is wrong with it
#   lsc screen study.yml --out tables      the shifts, as CSV
#   lsc report study.yml --out pages       the write-ups, from the notebooks in this folder
#
# As it stands, this is a small simulated network. For your own, delete the next line and fill in those below.
simulate: {substations: 8, years: 2}

# name: My network
# timezone: Europe/London          # required: for calendars, display, and stamps without an offset
# power: readings.csv              # required: a file, a folder or a glob of CSV, Excel, Parquet or JSON
# holidays: GB-ENG                 # a country, or a country and region
# neighbours: neighbours.csv       # columns a, b: pairs that can exchange load
# weather: weather.csv             # a time and any numeric columns, at any step
# substations: substations.csv     # id, and any of name, unit (MW or MVA), latitude, longitude, opened, closed, replaced_by
# bad_periods: bad.csv             # substation, start, end: readings that you know to be wrong
# switching_log: log.xlsx          # side_a, side_b, start, end; or a control room's workbook
# labelled_shifts: labels.csv      # start, end, donor, receivers, moved_mw
# known_transfers: known.csv       # start, donor, receivers, and any of end, moved_mw, permanent (yes or no)
# permanent_after_days: 365        # a shift still in force after this long is permanent
# settles_after_days: 45           # and after this long is as likely permanent as not
# year_starts: April               # the month in which a year of peaks begins
# seasons: {winter: [Nov, Dec, Jan, Feb], summer: [Jun, Jul, Aug]}
# credit: Who provided the data    # shown on every page

# Where the files leave something open, `lsc check` names the key to add. The keys go under `power`, like this:
#
# power:
#   files: exports/*.csv
#   header: 3                      # the row that names the columns
#   value: MW                      # which column holds the power
#   unit: kWh                      # MW, kW, MWh, kWh, MVA or kVA
#   stamps: end                    # whether a stamp marks the start or the end of its period
#   dates: day-first               # or month-first
#   negative_import: true          # import is recorded as negative
#   where: {Status: Final}         # keep only these rows
#   parts: Transformer             # add up the rows that differ in this column
#   duplicates: last               # which reading wins where exports overlap and disagree
