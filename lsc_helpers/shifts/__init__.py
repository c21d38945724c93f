"""The shape that every shift takes, and how shifts are injected and matched."""
