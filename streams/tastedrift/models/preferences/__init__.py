"""Preferences from choices: what a user likes, from what they took and what they passed over."""
