# Grid exit points that feed distribution networks, from the months that `lsc download-nz` fetched.
name: New Zealand grid exit points
timezone: Pacific/Auckland
holidays: NZ
credit: Grid export data provided by the Electricity Authority (New Zealand), under CC BY 4.0.
power:
  files: months/*_Grid_export.csv
  where: {Generation_Type: GN}
  parts: [Nwk_Code, Trader]
  parts_may_change: true
  dates: day-first
