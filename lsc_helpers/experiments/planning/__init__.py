"""What shifts mean for planners."""
