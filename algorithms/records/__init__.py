"""Species records: the roles of their fields, their cleaning, and their place on the rasters."""
