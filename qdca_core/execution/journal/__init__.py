"""The record of runs, jobs and results, by which no job is lost or paid for twice."""
