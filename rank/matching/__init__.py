"""Matches between the user's products and rivals' products, and the price comparison over them."""
