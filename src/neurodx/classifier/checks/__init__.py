"""Whether something other than the disease explains a classifier's score."""
