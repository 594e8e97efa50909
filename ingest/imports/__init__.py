"""Imports of dated records, reconciled with the files imported earlier."""
