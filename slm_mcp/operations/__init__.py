"""Each operation once, as one typed function."""
