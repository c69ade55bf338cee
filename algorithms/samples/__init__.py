"""The samples table, its spatial blocks and its folds."""
