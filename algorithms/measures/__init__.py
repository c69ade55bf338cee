"""Scores, correlations and importance, which selection and evaluation both use."""
