"""Garment detection: boxes and categories from a photo.

`detector` selects between `yolo` and `external`; `postprocessing` and `evaluation` consume their
detections. `datasets`, `augmentation` and `networks` also serve the autoencoder in `encode`.
"""
