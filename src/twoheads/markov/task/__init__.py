"""The task: random chains, the predictors that count, and the score of any model."""
