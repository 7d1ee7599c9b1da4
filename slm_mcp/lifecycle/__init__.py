"""What happens to a memory after it is stored."""
