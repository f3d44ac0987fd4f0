"""A page on this machine, where a colleague drops in files and gets `predict`'s pages."""
