"""Statistics on plain arrays. Nothing here knows of cohorts or models."""
