"""Turning outside text into stored memories."""
