"""The machinery around the science: stored runs, the ledger, notebooks and the site."""
