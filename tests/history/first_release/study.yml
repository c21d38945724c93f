# Made-up readings. Release 0.1.0 wrote decisions.csv and results/, so never regenerate them.
name: Made-up network
timezone: Europe/London
power: power.csv
neighbours: neighbours.csv
