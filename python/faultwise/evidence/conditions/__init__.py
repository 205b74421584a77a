"""Recognising a machine in a condition that training has seen, by its spectrum."""
