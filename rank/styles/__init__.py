"""Styles: clustering with stable ids, look-alikes, and the user's corrections."""
