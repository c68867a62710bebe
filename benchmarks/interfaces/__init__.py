"""Each way of using tastedrift, timed as a user calls it, beside its target."""
