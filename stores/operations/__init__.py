"""What `Memory` does, one job a file."""
