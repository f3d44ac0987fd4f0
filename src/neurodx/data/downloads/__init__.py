"""The published sets: each host says which files it has, and `transfer` fetches them."""
