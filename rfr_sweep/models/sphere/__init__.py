"""The sphere at finite d."""
