"""What users call. `qdca_core` re-exports it, importing each module on first use."""
