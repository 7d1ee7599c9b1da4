"""Readers and writers of the files that `import` and `export` handle."""
