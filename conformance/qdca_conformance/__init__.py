"""The conformance suite for QDCA backends."""
