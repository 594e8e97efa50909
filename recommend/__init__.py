"""Recommenders: `twins` predicts ratings, and `outfits` scores garment compatibility."""
