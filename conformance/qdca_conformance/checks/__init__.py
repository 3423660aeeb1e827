"""One module per tier. A check is a function of a `Trial` that returns if the backend passes."""
