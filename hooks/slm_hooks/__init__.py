"""The hook client and the link to the daemon. Standard library only."""
