"""An image-text model (SigLIP) and the algorithms built on its embeddings."""
