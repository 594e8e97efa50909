"""The core tables and views: products, observations, photos and garments."""
