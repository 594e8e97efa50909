"""Labelled photos for training and evaluation: readers, splits and segmentation."""
