"""The one process per data folder that owns the models and every write."""
