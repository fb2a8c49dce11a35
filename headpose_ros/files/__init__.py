"""Text, tables and safe output, for every kind of file."""
