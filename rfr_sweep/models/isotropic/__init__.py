"""The paper's model: d = ∞, isotropic inputs, and a non-linear target that cannot be learned."""
