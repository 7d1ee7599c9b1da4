"""Pure numerical functions."""
