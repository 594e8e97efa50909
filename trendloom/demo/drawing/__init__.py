"""Procedural rendering of flat-lay garment photos, with ground-truth boxes."""
