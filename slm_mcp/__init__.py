"""A local memory for coding assistants."""
