"""A batch and its users' state in; outputs and new state out."""
