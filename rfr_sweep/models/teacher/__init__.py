"""The sphere at finite d, with any teacher."""
