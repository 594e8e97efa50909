"""The autoencoder's input and embedding dimensions."""

CROP_WIDTH, CROP_HEIGHT = 128, 160
MASK_STRIDE = 4

FORM_SIZE = 104
"""The leading dimensions of an embedding: cut, print and texture."""
COLOUR_SIZE = 24
"""The trailing dimensions: the colours of the garment's own pixels."""
EMBEDDING_SIZE = FORM_SIZE + COLOUR_SIZE

COLOUR_WEIGHT = 0.75
"""The norm of the colour part of the autoencoder's unit-norm embedding."""
STYLE_COLOUR_WEIGHT = 0.33
"""The norm of the colour part of the unit-norm style embedding."""
