"""Running a spec into a store. The only place that schedules work or writes results."""
