"""The scheduler: it turns a lowered graph into a plan of kernels. `pipeline.py` runs its passes."""
