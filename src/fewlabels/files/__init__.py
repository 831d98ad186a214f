"""Files to frames or arrays, and results back to files."""
