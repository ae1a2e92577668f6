"""Where a result's optimum changes: transitions, lines and special points. Nothing here draws."""
