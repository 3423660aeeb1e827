"""The job journal: no job is lost or paid for twice. `backends.runs` is the way in."""
