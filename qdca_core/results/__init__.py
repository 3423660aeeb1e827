"""The value that a run returns, its files and its picture."""
