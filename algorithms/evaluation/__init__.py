"""Cross-validation, uncertainty, evidence and response curves."""
