"""Running one function over many items: here, on this machine's processes, or on a Dask cluster."""

from faultwise.fleet.batches import Failure, attempt_each, attempt_together
from faultwise.fleet.cluster import connect
from faultwise.fleet.dispatch import spread

__all__ = ["Failure", "attempt_each", "attempt_together", "connect", "spread"]
