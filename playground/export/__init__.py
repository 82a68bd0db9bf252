"""Pictures, fields and video, from a running loop to files."""
