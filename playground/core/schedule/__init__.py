"""Graph to plan: lower, rewrite for the target, hoist, schedule and allocate. `pipeline.py` runs them."""
