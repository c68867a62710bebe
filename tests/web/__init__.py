"""The HTTP API, the pages, the metrics and deploy/."""
