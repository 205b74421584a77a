"""The stock sources of evidence, one to a module."""
