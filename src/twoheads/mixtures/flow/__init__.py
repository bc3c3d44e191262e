"""The gradient flow: its equations in each stage, its solver, and the margin that it reaches."""
