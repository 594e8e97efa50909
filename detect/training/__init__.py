"""Training of the detector, which requires PyTorch and Ultralytics."""
