"""Detects stock status from notices, buy buttons and scripts."""

import re
from functools import lru_cache

from spiders.extract.document import Element, get_hints, get_text
from spiders.extract.markup.offers import is_available

_SOLD_OUT = re.compile(
    r"out[ -]of[ -]stock|sold[ -]?out|(?:currently|temporarily|is|item|product) unavailable"
    r"|^unavailable|no longer available|(?:currently |^)not available|not in stock|discontinued"
    r"|ausverkauft|vergriffen|nicht (?:mehr )?(?:verfügbar|lieferbar|auf lager|vorrätig)"
    r"|épuisé|rupture de stock|indisponible|plus disponible|agotado|sin stock|no disponible"
    r"|esaurito|non disponibile|esgotado|indisponível|uitverkocht|niet (?:op voorraad|leverbaar)"
    r"|slutsåld|slut i lager|ikke på lager|udsolgt|utsolgt|niedostępny|brak w magazynie|vyprodáno"
    r"|není skladem|stoc epuizat|elfogyott|tükendi|stokta yok|нет в наличии|немає в наявності"
    r"|нет на складе|снят с производства|hết hàng|stok habis|在庫切れ|売り切れ|品切れ|품절|缺货",  # noqa: RUF001
    re.IGNORECASE,
)
_IN_STOCK = re.compile(
    r"\bin[ -]stock|^available\b|only \d+ left|ready to ship|\bships (?:in|within|today)"
    r"|auf lager|lieferbar|vorrätig|verfügbar|\ben stock|^disponib|em estoque|op voorraad"
    r"|[iå] lager|dostępny|sklad[eo]m|na sklad[eě]|na zalogi|"
    r"[iî]n stoc|raktáron|stokta|"
    r"в наличии|в наявності|在庫あり|còn hàng",
    re.IGNORECASE,
)
_BUY_LABEL = re.compile(
    r"add(?: \w+)? to (?:my |your |shopping )?(?:cart|bag|basket|trolley|order)|"
    r"^buy(?: it)?(?: now| online)?$"
    r"|^(?:pre-?)?order(?: now)?$|"
    r"warenkorb$|kaufen$|au panier|^acheter|^comprar|a la cesta"
    r"|al carr(?:ito|ello|o)|ao carrinho|^acquista|in (?:de )?winkel|^bestel|i (?:varu|kund)korg"
    r"|^köp|^kjøp|^køb|i (?:handle)?kurv|ostoskoriin|"
    r"do koszyka|do košík[ua]|^koupit|^kúpiť|^kup\b|košaric|u korpu|"
    r"[iî]n co[sșş]"
    r"|kosárba|sepete ekle|в корзину|купит[ьи]|кошик|καλάθι|カートに|장바구니|购物车|vào giỏ"
    r"|購物車|立即購買|立即购买|購入|구매하기|ตะกร้า|pirkti|"
    r"mua ngay|keranjang|للسلة|إلى السلة|הוספה לסל",
    re.IGNORECASE,
)
_BUY_HINT = re.compile(
    r"add[-_]?(?:to|2)?[-_]?(?:cart|bag|basket)|buy[-_]?(?:now|button|btn)"
    r"|(?:btn|button)[-_](?:buy|cart)\b"
)
SOLD_OUT_HINT = re.compile(r"sold[-_]?out|out[-_]?of[-_]?stock|unavailable")
_CART_URL = re.compile(r"cart|basket|checkout|warenkorb|panier|carrito|carrello", re.IGNORECASE)
_ADD_TO_CART_URL = re.compile(
    r"(?:cart|basket|bag)[/_-]?add|add[-_]?to[-_]?(?:cart|basket|bag)", re.I
)
_SCRIPT_STOCK = re.compile(
    r"""["'](?:availability|(?:is_?)?in_?stock|stock_?status)\\?["']"""
    r"""\s*:\s*\\?["']?([\w:/. ]{2,40})""",
    re.IGNORECASE,
)
_MAX_NOTICE_LENGTH = 80
_CONDITION = re.compile(r"\b(?:if|when|whether|some|may|hide|exclude)\b", re.IGNORECASE)


# The pages of a shop repeat their labels, and these patterns are slow.
@lru_cache(maxsize=4096)
def is_sold_out_text(text: str) -> bool:
    """Return whether `text` is a short, unconditional sold-out notice."""
    if len(text) > _MAX_NOTICE_LENGTH or _CONDITION.search(text):
        return False
    return bool(_SOLD_OUT.search(text))


@lru_cache(maxsize=4096)
def is_in_stock_text(text: str) -> bool:
    """Return whether `text` is a short, unconditional in-stock notice."""
    if len(text) > _MAX_NOTICE_LENGTH or _CONDITION.search(text):
        return False
    return bool(_IN_STOCK.search(text)) and not is_sold_out_text(text)


def is_buy_button(element: Element) -> bool:
    """Return whether `element` is an enabled control that adds a product to the cart."""
    is_control = element.tag in ("button", "a", "input") or re.search(
        "btn|button", get_hints(element)
    )
    if not is_control or element.get("type") == "hidden" or "disabled" in element.attrib:
        return False
    label = get_text(element, " ") or element.get("value") or element.get("alt") or ""
    if len(label) > _MAX_NOTICE_LENGTH or is_sold_out_text(label):
        return False
    names = f"{get_hints(element)} {element.get('name', '').lower()}"
    return bool(_BUY_LABEL.search(label) or _BUY_HINT.search(names) or _adds_to_cart(element))


def _adds_to_cart(control: Element) -> bool:
    """Return whether the link or form action of `control` adds to a cart, in any language."""
    is_submit = control.get("type", "submit" if control.tag == "button" else "") == "submit"
    form = next(control.iterancestors("form"), None) if is_submit else None
    return bool(
        _ADD_TO_CART_URL.search(control.get("href", "") if form is None else form.get("action", ""))
    )


def is_cart_url(url: str) -> bool:
    """Return whether `url` matches the pattern of a cart link."""
    return bool(_CART_URL.search(url))


def read_script_stock(source: str) -> bool | None:
    """Return the stock status in the page's scripts, if all occurrences agree."""
    statuses = {is_available(value) for value in _SCRIPT_STOCK.findall(source)} - {None}
    return statuses.pop() if len(statuses) == 1 else None
