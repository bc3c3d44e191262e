"""What ``sweep`` and ``reproduce`` are made of."""
