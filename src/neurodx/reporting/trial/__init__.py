"""The report of `measure`: which measures differ, which are reliable, and which change."""
