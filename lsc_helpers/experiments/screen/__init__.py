"""The screen's own experiments: recall, time to detect, restoration, sensitivity, ablation, and the truth."""
