"""The topic tree with tilted-time windows, its prediction, and drift from period to period."""
