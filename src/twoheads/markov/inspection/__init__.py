"""What a model's heads attend to, and what changes when one is patched."""
