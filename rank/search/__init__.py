"""Product search by text, by photo, or by both."""
