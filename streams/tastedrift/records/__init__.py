"""What comes in and goes out: shapes, checks and limits."""
