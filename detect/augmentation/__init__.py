"""Seeded data augmentation and synthetic garments, for training both models."""
