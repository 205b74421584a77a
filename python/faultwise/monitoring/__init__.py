"""Watching a plant over time: its history, baselines, alerts and trends."""
