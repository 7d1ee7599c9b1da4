"""The neural models, and fetching them."""
