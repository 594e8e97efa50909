"""Recognises a price that is stated both without and with sales tax."""
# ruff: noqa: RUF001

import re

TAX_NAME = r"vat|tax(?:es)?|gst|mwst|ust|btw|iva|moms|dph|ddv|pdv|alv|kdv|tva|mva|ндс"
NET_LABEL = re.compile(
    r"\b(?:ex(?:[ck]l\w*)?|without|before|plus|zzgl|ohne|hors|sin|sem|senza|bez|utan|uden|без)"
    rf"\W{{1,3}}(?:\d+\s?%\s?)?(?:{TAX_NAME})\b|\b(?:{TAX_NAME})\W{{1,3}}(?:e[xs][ck]l|hariç)"
    rf"|\+\s?(?:{TAX_NAME})\b|\b(?:ht|net|netto)\b|税抜|税別",
    re.IGNORECASE,
)
GROSS_LABEL = re.compile(
    r"\b(?:in[ck](?:l\w*)?|with|mit|con|com|vč|s|z|sis|с)"
    rf"\W{{1,3}}(?:\d+\s?%\s?)?(?:{TAX_NAME})\b|\b(?:{TAX_NAME})\W{{1,3}}(?:in[ck]l|dahil)"
    r"|\b(?:ttc|gross|brutto)\b|税込|含税",
    re.IGNORECASE,
)
MAX_TAX_RATIO = 1.28
"""The highest ratio of a gross price to its net price. Hungary's VAT is 27%."""
