"""The commands: the only code that sees a Hydra config."""
