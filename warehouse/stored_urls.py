"""The credential-free form in which the URLs of products, stories and photos are stored.

Some sites identify an item by a parameter that is named like a secret (`/image?token=...`). Its
stored URL ends in a digest of the removed parameters, so that two items never share one.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from warehouse.records import CollectionResult, Listing, Problem, Story
from warehouse.redaction import redact_secrets, redact_url, remove_credentials, remove_session_ids
from warehouse.url_tokens import TokenMask

_IMAGE_PATH = re.compile(r"[^?#]*\.(?:jpe?g|png|webp|avif|gif|tiff?|bmp|heic)(?:[?#;].*)?", re.I)
_NO_TOKENS = TokenMask([])


def get_photo_origin(image: str) -> str:
    """Return the key under which the photo at the URL or file path `image` is stored."""
    if "://" not in image:
        return image
    redacted = redact_url(image)
    return redacted if _IMAGE_PATH.fullmatch(redacted) else _append_query_digest(redacted, image)


def map_page_urls(named_urls: Iterable[tuple[str, str | None]]) -> dict[str, str]:
    """Return the stored form of each URL, given pairs of an item's URL and name."""
    groups: defaultdict[str, dict[str, str | None]] = defaultdict(dict)
    for url, name in named_urls:
        groups[redact_url(url)][url] = name
    return {
        url: _append_query_digest(redacted, url) if len({*names.values()}) > 1 else redacted
        for redacted, names in groups.items()
        for url in names
    }


def redact_result(result: CollectionResult, token_mask: TokenMask = _NO_TOKENS) -> CollectionResult:
    """Return `result` with all its URLs and messages in their stored form.

    Args:
        token_mask: The tokens of the crawled URL, which a site may repeat in its links.
    """
    mask = token_mask.mask_text
    page_urls = map_page_urls(
        [(listing.url, listing.name) for listing in result.listings if listing.url]
        + [(story.url, story.title) for story in result.stories if story.url]
    )

    def redact_record[Record: (Listing, Story)](record: Record) -> Record:
        url = record.url and mask(page_urls[record.url])
        images = tuple(mask(get_photo_origin(image)) for image in record.images)
        is_unchanged = (url, images) == (record.url, record.images)
        return record if is_unchanged else replace(record, url=url, images=images)

    return replace(
        result,
        message=redact_secrets(mask(result.message)),
        listings=tuple(redact_record(listing) for listing in result.listings),
        stories=tuple(redact_record(story) for story in result.stories),
        photo_ids=tuple(
            (mask(get_photo_origin(url)), photo_id) for url, photo_id in result.photo_ids
        ),
        problems=tuple(
            redact_problem(Problem(mask(problem.subject), mask(problem.cause)))
            for problem in result.problems
        ),
        notes=tuple(redact_secrets(mask(note)) for note in result.notes),
        gone_urls=tuple(map(mask, result.gone_urls)),
    )


def redact_problem(problem: Problem) -> Problem:
    """Return `problem` without the credentials of the URLs that it quotes."""
    return Problem(remove_credentials(problem.subject), remove_credentials(problem.cause))


def _append_query_digest(redacted: str, url: str) -> str:
    query = remove_session_ids(url).partition("?")[2]
    if query == redacted.partition("?")[2]:
        return redacted
    return f"{redacted}#{hashlib.sha256(query.encode(errors='replace')).hexdigest()[:12]}"
