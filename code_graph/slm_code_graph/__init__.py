"""A code graph: symbols, and the calls between them."""
