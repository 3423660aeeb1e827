"""Amazon Braket backends for QDCA."""
