"""The minimum feedback arc set, which fixes the ceiling of one head."""
