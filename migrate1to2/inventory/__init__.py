"""Everything that a source holds, whether the import reads it or not."""
