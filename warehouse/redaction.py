"""Removal of credentials from URLs and from text that quotes URLs.

Credentials are deleted, not masked, so a URL has one stored form whatever its password or token.
Only the tokens that `url_tokens` finds are masked, since they may be identifiers.
"""

import re
from collections.abc import Callable
from urllib.parse import quote, unquote

from warehouse.url_tokens import TokenMask

_SECRET_NAME = re.compile(
    r"\w*(?:token|secret|password|passwd|passphrase|passcode|credentials?|signature|authorization"
    r"|(?:api|app|access|auth|client|consumer|feed|license|private|secret|share|subscription)key"
    r"(?:id)?)(?:v?\d+)?|(?:access|auth)code|auth|bearer|hmac|jwt|pass|pwd?|sig"
)
_SESSION_NAME = re.compile(r"\w*sess(?:ion)?id\w*|oscsid|zenid|cfid|cftoken|forcesid")
# Shops also use these names for product and category ids, so the value decides.
_AMBIGUOUS_SECRET_NAME = re.compile(r"key")
_AMBIGUOUS_SESSION_NAME = re.compile(r"sid|sess|session")
_OPAQUE_SECRET = re.compile(r"(?!\d+$)(?:[\w+=~-]|%2B|%3D){10,}", re.IGNORECASE)
_SUGGESTIVE_NAME = re.compile(
    r"\w*(?:token|secret|passw|auth(?!or)|access(?!or)|bypass|invite|preview)\w*|k|api|code"
    r"|(?!\w*(?:product|item|article|categor|collection|style|colou?r|variant|image|page))\w+key"
)
_RANDOM_VALUE = re.compile(r"(?=.*[a-z])(?=.*\d)[\w+=~.%-]{20,}")
_WORDS_VALUE = re.compile(r"(?:(?:[A-Z]?[a-z]{1,14}|\d{1,4})(?:[_+-]|$))+")
_SECRET_WORD = re.compile(r"secret|token|passw|key", re.IGNORECASE)
# A JSON Web Token, or the prefix of a Shopify, WooCommerce, Stripe, GitHub, Google or Slack key.
_SECRET_VALUE = re.compile(
    r"eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+|[cs][ks]_[0-9a-f]{40}"
    r"|(?:shp(?:at|ca|pa|ss)_|[sr]k_(?:live|test)_|gh[opsu]_|github_pat_|AIza|xox[abp]-)[\w-]{20,}"
)
_OPAQUE_SESSION = re.compile(r"(?=.*\d)[\w.,%=-]{16,}")

# The first alternative covers a password with an unescaped `/`, `?` or `#`, which no port has.
_USERINFO = re.compile(r"(?<=://)(?:[^/?#]*@|[^/?#:\[]*:(?!\d*(?:[/?#]|$)).*@)")
_SPACED_USERINFO = re.compile(r"(?<=://)[^\s/?#:@\[]*:(?!\d+\b|\s)[^/?#\n@]* [^/?#\n@]*@")
_SCHEMELESS_USERINFO = re.compile(r"^(?!mailto:)[\w.%+-]+:[^/]+@(?=[\w-]+\.[\w-])")
_PATH_PARAMETER = re.compile(r";([^/;=]+)=([^/;]*)")
_COOKIELESS_SESSION = re.compile(r"/\((?:[A-Z]\([\w-]+\))+\)(?=/)")  # ASP.NET: /(S(id))/
_WHOLE_URL = re.compile(r"[a-zA-Z][\w+.-]*://\S*")
_WORD = re.compile(r'[^\s"<>\\]+')
_TRAILING_PUNCTUATION = ".,:;)]}'`"


def redact_secrets(text: str) -> str:
    """Return `text` with every URL in it redacted by `redact_source_url`. Idempotent."""
    return _redact_text(text, redact_source_url)


def remove_credentials(text: str) -> str:
    """Return `text` with every URL in it redacted by `redact_url`, which keeps identifiers."""
    return _redact_text(text, redact_url)


def redact_source_url(url: str) -> str:
    """Return `url` without credentials, and with any other token masked. Idempotent."""
    return create_token_mask(url).mask_text(redact_url(url))


def create_token_mask(*source_urls: str) -> TokenMask:
    """Return the mask of the tokens that `redact_url` leaves in `source_urls`."""
    return TokenMask(map(redact_url, source_urls))


def redact_url(url: str) -> str:
    """Return `url` without its userinfo, secret parameters and session ids. Idempotent."""
    return _remove_parameters(_USERINFO.sub("", url), include_secrets=True)


def remove_session_ids(url: str) -> str:
    """Return `url` without session ids in its path or query. Other credentials stay."""
    if "=" not in url and "(" not in url:  # Most links of a page; this is on the extraction path.
        return url
    return _remove_parameters(url, include_secrets=False)


def has_secrets(url: str) -> bool:
    """Return whether `redact_source_url` would change `url`."""
    return redact_source_url(url) != url


def is_secret_parameter(name: str, value: str) -> bool:
    """Return whether a URL parameter holds a password, token, API key or signature."""
    name = _normalize_name(name)
    if _SECRET_NAME.fullmatch(name) or _SECRET_VALUE.fullmatch(value):
        return True
    if _WORDS_VALUE.fullmatch(value) and not _SECRET_WORD.search(value):
        return False  # A category slug or a search term.
    if _AMBIGUOUS_SECRET_NAME.fullmatch(name):
        return bool(_OPAQUE_SECRET.fullmatch(value))
    return bool(_SUGGESTIVE_NAME.fullmatch(name) and _RANDOM_VALUE.fullmatch(value))


def _is_session_parameter(name: str, value: str) -> bool:
    name = _normalize_name(name)
    if _AMBIGUOUS_SESSION_NAME.fullmatch(name):
        return bool(_OPAQUE_SESSION.fullmatch(value))
    return bool(_SESSION_NAME.fullmatch(name))


def _normalize_name(name: str) -> str:
    return re.sub(r"[\W_]", "", unquote(name).lower())


def _redact_text(text: str, redact: Callable[[str], str]) -> str:
    if _WHOLE_URL.fullmatch(text):
        return redact(text)
    return _WORD.sub(lambda word: _redact_word(word[0], redact), _SPACED_USERINFO.sub("", text))


def _redact_word(word: str, redact: Callable[[str], str]) -> str:
    word = _SCHEMELESS_USERINFO.sub("", word)
    if "://" not in word and "?" not in word:
        return word
    url = word.rstrip(_TRAILING_PUNCTUATION)
    return redact(url) + word[len(url) :]


def _remove_parameters(url: str, *, include_secrets: bool) -> str:
    """Remove credential parameters, leaving every other character of `url` unchanged."""

    def is_removed(name: str, value: str) -> bool:
        return _is_session_parameter(name, value) or (
            include_secrets and is_secret_parameter(name, value)
        )

    def filter_path(path: str) -> str:
        return _PATH_PARAMETER.sub(lambda pair: "" if is_removed(*pair.groups()) else pair[0], path)

    def filter_pairs(separator: str, text: str) -> str:
        pairs = [pair.partition("=") for pair in text.split("&")]
        kept = [
            name + equals + (_redact_nested_url(value) if include_secrets else value)
            for name, equals, value in pairs
            if not (equals and is_removed(name, value))
        ]
        return separator + filter_path("&".join(kept)) if kept else ""

    address, hash_sign, fragment = url.partition("#")
    path, question_mark, query = address.partition("?")
    path = filter_path(_COOKIELESS_SESSION.sub("", path))
    return path + filter_pairs(question_mark, query) + filter_pairs(hash_sign, fragment)


def _redact_nested_url(value: str) -> str:
    """Redact a parameter value that is itself a URL, as in a login redirect or an image proxy."""
    nested_url = unquote(value)
    if "?" not in nested_url and "://" not in nested_url:
        return value
    redacted = redact_url(nested_url)
    return value if redacted == nested_url else quote(redacted, safe="")
