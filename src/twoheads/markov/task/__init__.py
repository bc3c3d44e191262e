"""The task: random chains, and the predictors that count."""
