"""The internals of figures: a reader's style, and the data that a figure publishes."""
