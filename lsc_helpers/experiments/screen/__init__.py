"""The screen's own experiment: recall, ablation, sensitivity and the simulator's truth."""
