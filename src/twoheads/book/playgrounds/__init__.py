"""What each part's playground runs in the browser: weights or trajectories, as plain data."""

from twoheads.book.playgrounds import markov, mixtures, selection

EXPORTS = {"selection": selection.export, "markov": markov.export, "mixtures": mixtures.export}
