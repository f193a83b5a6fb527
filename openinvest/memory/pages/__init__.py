"""Notes, insights, saved reports and their index."""
