"""Registers the server and its hooks with coding assistants."""
