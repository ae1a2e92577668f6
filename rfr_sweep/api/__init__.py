"""Arrays in, Dataset out. Nothing here schedules or writes."""
