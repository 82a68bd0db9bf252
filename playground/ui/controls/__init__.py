"""The controls of a running loop: parameters, views, transport, timeline, brush and statistics."""
