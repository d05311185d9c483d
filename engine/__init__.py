"""What `Memory` does: writing, recall, erasure and compaction. Private to the package."""
