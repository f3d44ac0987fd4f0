"""A page for each diagnosed subject, and their index. Drawn as inline SVG, with no matplotlib."""
