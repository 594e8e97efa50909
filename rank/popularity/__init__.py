"""Popularity from ratings (beta-binomial), and its prediction for unrated garments and photos."""
