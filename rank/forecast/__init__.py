"""Time series forecasts with 80% intervals, for style shares and for users' own tables."""
