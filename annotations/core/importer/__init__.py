"""Import of an annotation from a file. `reader.read_annotation` is the entry point."""
