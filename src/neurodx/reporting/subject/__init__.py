"""A page for each diagnosed subject, and their index. Drawn as inline SVG, with no matplotlib."""

from neurodx.reporting.subject.write import write_pages

__all__ = ["write_pages"]
