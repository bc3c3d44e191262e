"""The gradient flow: its settings, its equations in each stage, and its solver."""
