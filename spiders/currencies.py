"""Currency signs, ISO 4217 codes and minor units."""

import re
from typing import NamedTuple


class Money(NamedTuple):
    amount: float
    currency: str | None
    """ISO 4217."""


_MINOR_UNITS = {
    **dict.fromkeys(("BHD", "JOD", "KWD", "LYD", "OMR", "TND"), 3),
    # IQD has three in ISO 4217, but prices are written without decimals.
    **dict.fromkeys(("CLP", "IQD", "ISK", "JPY", "KRW", "PYG", "UGX", "VND", "XAF", "XOF"), 0),
}
DECIMAL_POINT_CURRENCIES = frozenset({"AUD", "CAD", "CHF", "CNY", "GBP", "INR", "NZD", "USD"})
"""Currencies whose countries do not write a point as the thousands separator."""
_CODES = (
    "AED ARS AUD BDT BGN BHD BRL BYN CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR "
    "ISK JPY KES KRW KWD KZT LKR MAD MXN MYR NGN NOK NPR NZD OMR PEN PHP PKR PLN QAR RON RSD RUB "
    "SAR SEK SGD THB TRY TWD UAH USD VND ZAR BAM CRC DZD GEL GHS IQD JOD LYD MDL MKD PYG TND TZS "
    "UGX UYU UZS XAF XOF"
)
_SIGNS_BY_CODE = {
    "AED": "د.إ",
    "AUD": "A$ AU$",
    "BDT": "৳",
    "BGN": "лв",
    "BHD": "BD د.ب",
    "BRL": "R$",
    "CAD": "C$ CA$ CDN$",
    "CHF": "Fr. SFr.",
    "CNY": "元",
    "CZK": "Kč",
    "EGP": "ج.م",
    "EUR": "€ euro euros",
    "GBP": "£",
    "GEL": "₾",
    "HKD": "HK$",
    "HUF": "Ft",
    "IDR": "Rp",
    "ILS": "₪",
    "INR": "₹ Rs",
    "JPY": "¥ ￥ 円",
    "JOD": "JD د.أ",
    "KES": "KSh",
    "KRW": "₩ 원",
    "KWD": "KD د.ك",
    "KZT": "₸",
    "MXN": "MX$",
    "MYR": "RM",
    "NGN": "₦",
    "NZD": "NZ$",
    "OMR": "ر.ع",
    "PEN": "S/",
    "PHP": "₱",
    "PLN": "zł",
    "QAR": "ر.ق",
    "RON": "lei",
    "RSD": "дин",
    "RUB": "₽ руб рублей",  # noqa: RUF001
    "SAR": "ر.س",
    "SGD": "S$",
    "THB": "฿ บาท",
    "TND": "DT د.ت",
    "TRY": "₺ TL",
    "TWD": "NT$",
    "UAH": "₴ грн",
    "USD": "$ US$",
    "VND": "₫ đ",
}
_SIGNS: dict[str, str | None] = {
    **{code.lower(): code for code in _CODES.split()},
    **{sign.lower(): code for code, signs in _SIGNS_BY_CODE.items() for sign in signs.split()},
    "kr": None,
}
_OTHER_DOLLARS = ("ARS", "AUD", "CAD", "CLP", "COP", "HKD", "MXN", "NZD", "SGD", "TWD")
_SIGNS_BY_COUNTRY = {
    "$": {code[:2].lower(): code for code in _OTHER_DOLLARS},
    "kr": {"dk": "DKK", "is": "ISK", "no": "NOK", "se": "SEK"},
    "rs": {"lk": "LKR", "np": "NPR", "pk": "PKR"},
    "¥": {"cn": "CNY"},
    "元": {"tw": "TWD"},
}


def _build_sign_pattern() -> str:
    signs = sorted(_SIGNS, key=len, reverse=True)
    words = [sign for sign in signs if len(sign) > 1 and not sign.endswith("$")]
    # Codes count only in capitals, or "try" and "pen" would be money.
    codes = "|".join(_CODES.split())
    spelled = "|".join(re.escape(word) for word in words if word.upper() not in _CODES.split())
    dollars = "|".join(sign[:-1] for sign in signs if len(sign) > 1 and sign.endswith("$"))
    symbols = "".join(sign for sign in signs if len(sign) == 1 and sign != "đ")
    lettered = rf"(?:(?-i:{codes})|{spelled}|đ)(?![^\W\d])|(?:{dollars})\$"
    return rf"(?<![^\W\d])(?:{lettered})|[{symbols}]"


CURRENCY_SIGN = _build_sign_pattern()
"""A pattern, to be matched ignoring case."""

CURRENCY_PATTERN = re.compile(CURRENCY_SIGN, re.IGNORECASE)


def parse_currency_sign(text: str, country: str | None = None) -> str | None:
    """Return the ISO code of the sign in `text`. `country` ("ca") resolves a shared sign ($)."""
    signs = [sign.lower() for sign in CURRENCY_PATTERN.findall(text)]
    if not signs:
        return None
    sign = max(signs, key=len)  # "$20 CAD"
    return _SIGNS_BY_COUNTRY.get(sign, {}).get(country or "", _SIGNS.get(sign))


def get_minor_units(currency: str | None) -> int:
    """Return the number of decimals of `currency`, or 2 if it is unknown."""
    return _MINOR_UNITS.get(currency or "", 2)
