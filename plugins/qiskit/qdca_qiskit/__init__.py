"""Qiskit backends for QDCA."""
