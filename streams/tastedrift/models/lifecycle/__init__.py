"""The interest lifecycle of Saha et al., "Categorizing User Interests in Recommender Systems"."""
