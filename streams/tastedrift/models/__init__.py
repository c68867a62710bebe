"""The models: each one's settings, state, update and share of the profile. No I/O, no clock."""
