"""Training of the autoencoder, which requires PyTorch."""
