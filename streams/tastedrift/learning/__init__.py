"""Learning from a log, and judging the product on one: `fit` and `evaluate`."""
