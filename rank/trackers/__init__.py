"""Trackers: sets of products that the user defines by words, photos and answers."""
