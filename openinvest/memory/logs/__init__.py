"""What the program has done: checks, model requests and heartbeats."""
