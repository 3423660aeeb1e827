"""PennyLane backends for QDCA."""
