"""Specs, tiles, stores and clusters: the only place that schedules or writes."""
