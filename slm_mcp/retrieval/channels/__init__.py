"""The seven ways of finding candidates, one to a file."""
