"""From files, downloads and simulators to a `Cohort`."""
