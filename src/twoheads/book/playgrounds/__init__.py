"""What each part's playground runs in the browser: weights or trajectories, as plain data."""
