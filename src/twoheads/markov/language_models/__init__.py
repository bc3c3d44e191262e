"""The same task and the same scores of heads, for a pretrained language model."""
