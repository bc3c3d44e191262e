"""Training from a random start, and the paper's two stages of descent."""
