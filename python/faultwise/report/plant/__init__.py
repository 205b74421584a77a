"""The plant report, and figures of a monitor's trends."""
