"""Simulated machines, for demonstrations and tests. docs/simulation.md describes the model."""
