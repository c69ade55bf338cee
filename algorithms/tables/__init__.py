"""Tables of points, and the files that they are read from and written to."""
