"""A proof of the isotropic optimum, in exact and ball arithmetic. docs/certify.md has the argument.

Read `curves`, `roots` and `verdict` in that order. They share no code with theory/ or kernels/.
"""
