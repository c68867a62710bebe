"""Reading logs and catalogs, and the run without a broker."""
