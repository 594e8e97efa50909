"""Garment embeddings, colours and attributes.

`inference` joins the detector, the autoencoder and the semantic model that `model_selection` pins.
In a run, `stage` fills the inference cache and groups duplicate photos, `garment_keys` matches
corrections to garments, and `description` assigns attributes.
"""
