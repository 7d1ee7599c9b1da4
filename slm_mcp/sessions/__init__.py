"""Automatic memory: what is captured from conversations, and what is handed back to them."""
