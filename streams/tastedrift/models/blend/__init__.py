"""The blend of short-term and long-term interests."""
