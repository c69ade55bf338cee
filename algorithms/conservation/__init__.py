"""Range assessment and survey planning."""
