"""Whether a run is worse than an earlier one."""
