"""Shops side by side: their ranges, prices, discounts and launches."""
