"""One formula for a kernel with any list of eigenvalues. The letters are docs/models.md's."""
