"""The models whose kernel is a list of blocks: the sphere at finite d, and any covariance."""
