"""What every stage runs on: errors, safe output files, the cache and the parallel map."""
