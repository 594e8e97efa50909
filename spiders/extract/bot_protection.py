"""Detects captchas and block pages. Normal pages embed captchas too, so only short ones count."""

import re

from spiders.extract.document import Document, get_text

_MAX_TEXT_LENGTH = 2_000
_MAX_SOURCE_LENGTH = 400_000
_VENDOR_PATTERNS = {
    "Amazon's captcha": r"/errors/validateCaptcha|api-services-support@amazon",
    "Cloudflare's challenge": r"_cf_chl_opt|cf-browser-verification|cf-error-details",
    "Akamai's refusal": r"errors(?:\.|&#46;)edgesuite|Reference(?: |&#32;)(?:#|&#35;)\d+",
    "DataDome's captcha": r"captcha-delivery\.com",
    "PerimeterX's captcha": r"id=.px-captcha",
    "Imperva's refusal": r"Incapsula incident ID",
}
_BLOCK_TITLE = re.compile(
    r"captcha|access (?:to this page has been )?denied|robot check|just a moment"
    r"|attention required|pardon our interruption|site maintenance|are you a (?:human|robot)"
    r"|403 forbidden|too many requests|request (?:rejected|blocked)|security check"
    r"|(?:human|bot) verification|verify (?:that )?you are (?:a )?human|you have been blocked",
    re.IGNORECASE,
)


def detect_block(document: Document) -> str | None:
    """Return a description of the bot protection page, or None for a normal page."""
    if len(document.source) > _MAX_SOURCE_LENGTH:
        return None
    if len(get_text(document.html_with_menus)) > _MAX_TEXT_LENGTH:
        return None
    for name, pattern in _VENDOR_PATTERNS.items():
        if re.search(pattern, document.source):
            return name
    for heading in (document.title, get_text(document.html_with_menus.find(".//h1"))):
        if _BLOCK_TITLE.search(heading):
            return f'a page headed "{heading[:80]}"'
    return None
