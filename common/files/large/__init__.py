"""Tables too large for memory, such as an EHR extract’s, read with DuckDB."""
