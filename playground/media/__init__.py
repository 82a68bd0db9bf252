"""Other people's formats: pictures, video and sound, in and out."""
