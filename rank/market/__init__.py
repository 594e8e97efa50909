"""Price ladders, discounts, new-in, and gaps between magazines, rivals and the user's range."""
