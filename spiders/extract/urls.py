"""URL resolution, normalisation and comparison."""

import re
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, unquote_plus, urlencode, urljoin, urlsplit

from warehouse.redaction import remove_session_ids

_TRACKING = re.compile(
    r"(?:utm_\w*|[a-z]{1,5}clid|gclsrc|gad_\w+|[gw]braid|srsltid|mc_[ce]id|_ga|_gl|igshid|mbid|spm"
    r"|ref_?|referrer|_pos|_sid|_ss|_fid|_psq|pr_\w+|pf_rd_\w|pd_rd_\w+|otracker\d?|cmpid|icid"
    r"|queryid)(?:=|$)",
    re.IGNORECASE,
)
_ORIGIN = re.compile(r"https?://[^/?#]+")
_HOME_PATH = re.compile(r"(?:/(?:index|home)(?:\.\w+)?)?")


def resolve_url(base: str | None, reference: str | None) -> str | None:
    """Return an absolute http(s) URL without its fragment, or None for any other scheme."""
    reference = (reference or "").strip()
    if not reference or reference.startswith("#"):
        return None
    if base and reference.startswith("/") and (origin := _ORIGIN.match(base)):
        base = origin[0]  # Makes links that repeat on every page hit the cache.
    return _join_url(base or "https:", reference)


@lru_cache(maxsize=4096)
def _join_url(base: str, reference: str) -> str | None:
    try:
        url = urljoin(base, reference)
        parts = urlsplit(url)
    except ValueError:
        return None
    return url.partition("#")[0] if parts.scheme in ("http", "https") and parts.hostname else None


@lru_cache(maxsize=4096)
def remove_tracking(url: str) -> str:
    """Return `url` without tracking parameters and session ids."""
    address, _, query = remove_session_ids(url).partition("?")
    clean_query = "&".join(pair for pair in query.split("&") if pair and not _TRACKING.match(pair))
    return f"{address}?{clean_query}" if clean_query else address


def get_query(url: str | None) -> dict[str, str]:
    """Return the decoded query parameters of `url`. The last of a repeated name wins."""
    return dict(parse_qsl((url or "").partition("?")[2]))


def set_query_parameters(url: str, **parameters: object) -> str:
    """Return `url` with `parameters` set. Its other parameters stay exactly as written."""
    address, _, query = url.partition("?")
    pending = {
        name: urlencode({name: value}, errors="replace") for name, value in parameters.items()
    }
    pairs = []
    for pair in query.split("&"):
        name = unquote_plus(pair.partition("=")[0])
        pairs.append(pending.pop(name, "") if name in parameters else pair)
    return f"{address}?{'&'.join(filter(None, [*pairs, *pending.values()]))}"


@lru_cache(maxsize=4096)
def get_path(url: str | None) -> str:
    """Return the decoded path of `url`, without session ids or a trailing slash."""
    return unquote(urlsplit(remove_session_ids(url or "")).path).rstrip("/")


def is_home_page(url: str) -> bool:
    """Return whether `url` is a site's root or index page, without a query."""
    return "?" not in remove_session_ids(url) and bool(_HOME_PATH.fullmatch(get_path(url)))


@lru_cache(maxsize=4096)
def get_host(url: str | None) -> str:
    """Return the host name of `url`, without `www.`."""
    return (urlsplit(url or "").hostname or "").removeprefix("www.")


def is_same_page(first_url: str | None, second_url: str | None) -> bool:
    """Compare two URLs, ignoring the host and parameters that only one of them has."""
    if not first_url or not second_url or get_path(first_url) != get_path(second_url):
        return False
    first_query, second_query = get_query(first_url), get_query(second_url)
    return all(
        first_query[key] == second_query[key] for key in first_query.keys() & second_query.keys()
    )
