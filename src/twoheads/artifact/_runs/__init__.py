"""The internals of sweeps: parameters, workers, and the way from runs to rows."""
