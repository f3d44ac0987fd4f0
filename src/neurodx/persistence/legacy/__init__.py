"""What only opens the work that earlier releases stored."""
