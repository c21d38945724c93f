# The demo: a simulated network whose true transfers are known. docs/demo-network.md describes it.
name: Simulated demo network
simulate:
  seed: 3
  substations: 16
  years: 4.5
  transfers: true
