"""Drift alerts: evidence that a user's taste has changed, at a stated false rate."""
