"""Cirq and qsim backends for QDCA."""
