"""Themes: what a user writes about, in the long term, lately, and along with everyone."""
