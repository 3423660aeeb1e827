"""The backend contract, plugin discovery, and the built-in backends.

Nothing is imported here, so that the reference stays clear of the synthesis. Plugin authors
find their names in `qdca_core.api.plugin`.
"""
