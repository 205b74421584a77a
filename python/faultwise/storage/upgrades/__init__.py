"""The functions that `migrations` names."""
