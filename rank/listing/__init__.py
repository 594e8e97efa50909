"""The selection of products behind every number that opens a list."""
