"""Raster files, grids, and the stack through which all rasters are read."""
