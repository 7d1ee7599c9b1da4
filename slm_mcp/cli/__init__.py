"""The `slm` command."""
