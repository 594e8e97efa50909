"""The header names and keywords of each field. `inference` weighs them against the content."""
# ruff: noqa: RUF001

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from spiders.currencies import CURRENCY_SIGN
from spiders.taxes import GROSS_LABEL, NET_LABEL

HEADER_NAMES = {
    field: names.split()
    for field, names in {
        "sku": "sku asin productid itemid articleid articlenumber productcode itemcode pid styleid"
        " id",
        "url": "url producturl productlink link pageurl itemurl",
        "name": "name productname title producttitle itemname product item",
        "brand": "brand brandname vendor manufacturer",
        "family": "family familyid parentsku parentasin parentid groupid itemgroupid",
        "category": "producttype articletype subcategory category productcategory type",
        "department": "department gender sex",
        "pack_size": "packsize packof pack",
        "price": "saleprice sellingprice currentprice discountedprice finalprice offerprice price"
        " variantprice searchprice",
        "list_price": "listprice mrp rrp msrp originalprice regularprice compareatprice wasprice"
        " oldprice fullprice retailprice retail variantcompareatprice",
        "currency": "currency currencycode pricecurrency",
        "in_stock": "instock availability available stockstatus stock",
        "rating": "rating stars starrating averagerating avgrating ratingvalue productrating",
        "rating_count": "ratingcount ratingscount numratings numberofratings noofratings"
        " totalratings ratings votes",
        "review_count": "reviewcount reviewscount reviews numreviews numberofreviews noofreviews"
        " totalreviews",
        "position": "position rank",
        "sponsored": "sponsored issponsored isadvert advert ad",
        "images": "imagefile imageurl image imagepath imagelink imagesrc images imageurls mainimage"
        " productimageurl photo photourl photofile photos picture img imgurl imagefilename filename"
        " thumbnail",
        "date": "date observedon observed dateobserved crawldate crawledat scrapedate scrapedat"
        " datescraped scrapedon snapshotdate seenon asof timestamp day week",
        "variant_sku": "variantsku",
    }.items()
}
"""Headers that identify a field without evidence from content, in order of precedence."""

# Word stems. A keyword counts only where the column's content fits the field.
_KEYWORDS = {
    "price": r"price|preis|prix|tarif|precio|prezzo|preço|prijs|pris\b|hinta|\bcen[ay]\b|fiyat"
    r"|\bpreț|\bár\b|цена|ціна|τιμή|harga|\bgiá\b|价|價|価格|値段|가격|판매가|سعر|מחיר|\bpvp\b|\bvk\b",
    "sale": r"\bsale(?:price)?\b|discount|offer|promo|special|reduc|\bdeal|angebot|aktion"
    r"|reduziert|soldé"
    r"|remis|oferta|rebaj|scont|actie|aanbieding|indirim|скидк|акци|\brea|tilbud|セール|促销|할인",
    "current": r"current|final|\bnow\b|\bnew\b|selling|aktuell|actuel|\bneu",
    "list": r"\blist|regul|original|initial|\bwas\b|\bold\b|before|former|previous|compare|\bfull"
    r"|strike|\b(?:rrp|mrp|msrp|uvp|pvc)\b|normal|streich|\balter?\b|barré|ancien|anterior"
    r"|advies|ordinar|стар|定価|原价|정가",
    "cost": r"cost|wholesale|purchas|\bbuy|trade|supplier|landed|\b(?:ek|fob|whs|wsp|cogs)\b"
    r"|einkauf|kosten|achat|coût|\bgros\b|compra|custo\b|acquisto|inkoop|inköp|zakup|maliyet"
    r"|\balış|закуп|себестоим|原価|成本",
    "measure": r"weight|gram|gewicht|poids|peso|length|width|height|ship|deliver|versand|livraison"
    r"|\b(?:tax|vat|mwst|tva|iva|kg|cm|pct|off|fee|per|unit price \w+)\b|percent|%|margin|marge"
    r"|markup|saving|total|revenue|umsatz|\bsales\b|\bsold\b|volume|score|member|coupon|lowest",
    "tax_basis": rf"{NET_LABEL.pattern}|{GROSS_LABEL.pattern}",
    "sku": r"\b(?:sku|id|ref|nr|no|num|art|ean|gtin|upc|mpn|ugs)\b|code|n[uú]mm?er|number|kod"
    r"|référenc|referenz|código|codice|артикул|код|品番|货号|编号",
    "name": r"name|titl|titel|titre|título|titolo|\bnom(?:e|bre)?\b|naam|namn|navn|nimi|nazwa"
    r"|název|\badı?\b|bezeichnung|libellé|désignation|назв|наимен|名|상품",
    "product": r"produ[ckit]|prodotto|\bprod\b|arti[ck]|item|model|style|ürün|товар",
    "description": r"desc|beschreib|omschrijv|opis|описан",
    "annotation": r"note|notiz|comment|remark|\btags?\b|\balt\b|\bseo\b|merchant|shop|store|seller"
    r"|file|user|host|option|attribut|material|fabric|composition",
    "option": r"option|att?ribut|eigenschap|właściwoś|атрибут|属性",
    "brand": r"brand|\bmar(?:ke|que|ca|ka)s?\b|\bmerk\b|hersteller|fabricant|designer|märke"
    r"|značka|бренд|производител|ブランド|品牌|브랜드",
    "category": r"[ck]at[eé]gor|\btype?\b|\btipo\b|warengruppe|produktart"
    r"|категор|カテゴリ|分类|类别",
    "colour": r"colou?r|farbe|couleur|coloris|\bcor\b|kleur|färg|farve|kolor|barva|renk|цвет|色"
    r"|カラー|색상",
    "size": r"size|grö(?:ß|ss)e|groesse|taille|pointure|talla|taglia|tamanho|\bma(?:at|ten)\b"
    r"|storlek|størrelse|\bkoko\b|rozmiar|velikost|beden|размер|サイズ|尺码|사이즈",
    "in_stock": r"stock|availab|invent[oa]r|\bqty\b|quantit|on hand|bestand|lager"
    r"|vorrätig|verfügbar"
    r"|lieferbar|menge|disponib|existencia|cantidad|giacenz|estoque|voorraad|dostępn|magazyn"
    r"|sklad|stok|налич|остат|在庫|库存|재고",
    "sold_out": r"sold ?out|out of stock|unavailable|ausverkauft|épuisé|agotado|esaurito",
    "threshold": r"\b(?:low|min|max|sold|order(?:ed)?|policy|tracker|continue|gering\w*|faible)\b",
    "rating": r"rating|review|\bstars?\b|bewertung|sterne|\bavis\b|\bnote\b|valoraci|opinion"
    r"|reseña|recension|valutazion|avaliaç|beoordeling|ocen|puan|yorum|рейтинг|отзыв|評価|评",
    "images": r"imag|immagin|\bimg|[pf]h?oto|picture|bild|afbeelding|zdjęci|obráz|kuva|resim"
    r"|görsel|фото|изображ|画像|图|이미지",
    "gallery": r"\d|addition|embedded|alternat|galler|extra|variant|other"
    r"|back|weitere|suppl|adicional",
    "icon": r"thumb|swatch|logo|icon|chart|small",
    "tracking": r"^aw |track|click|affil|deeplink",
    "date": r"^(?:datum|fecha|dat[ao]|päivä|tarih|дата|日付|日期|날짜)$|scrap|crawl|fetch|observ"
    r"|snapshot|captur|collected",
    "lifecycle": r"launch|publish|creat|updat|modif|releas|start|\bends?\b|deliver|liefer|avail"
    r"|expir|first|added",
    "launch": r"launch|publish|releas|(?:went|go) live|live (?:date|since|from)|online since"
    r"|einführung|veröffentlich|lancement|mise en ligne|lanzamiento|lancio|lancering",
    "creation": r"creat|added|erstell|angelegt|création|aangemaakt",
    "barcode": r"bar ?code|\b(?:ean|gtin|upc)(?: ?\d\d?)?\b|barkod|code barres?|streepjescode",
    "style_code": r"\bmpn\b|(?:style|model) ?(?:code|n[ou]m?|number|ref)\b|herstellernummer"
    r"|(?:manufacturer|supplier|vendor)\S* (?:part|style|code|ref)",
    "published": r"publish|veröffentlicht|publié|publicad|pubblicat|gepubliceerd|opublikowan",
    "parent": r"parent|übergeordnet|eltern|padre|superior|genitore|\bhoofd|nadrzędn|родител",
    "age_group": r"age ?group|altersgruppe|tranche d.âge",
    "gender": r"gender|geschlecht|\bsex[eo]?\b|genre|género|sesso|geslacht|płeć|cinsiyet|\bпол\b",
}
_UNIT = re.compile(rf"[(\[].*[)\]]|(?:out of|/)\s*\d+|{CURRENCY_SIGN}", re.IGNORECASE)


def _remove_accents(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


_KEYWORD_PATTERNS = {key: re.compile(_remove_accents(stems)) for key, stems in _KEYWORDS.items()}


@lru_cache(maxsize=4096)
def find_keywords(title: str) -> frozenset[str]:
    """Return the keys of `_KEYWORDS` that occur in a column's title."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]", " ", title[:80]).replace("#", " num ")
    words = _remove_accents(words.lower()).strip()
    return frozenset(key for key, pattern in _KEYWORD_PATTERNS.items() if pattern.search(words))


def normalize_title(title: str) -> str:
    """Remove the case, spaces, punctuation and unit from a column's title."""
    bare = _UNIT.sub("", title[:80].upper().replace("_", " ").replace("#", " NUM "))
    return re.sub(r"[\W_]|(?<=\D)0?1\s*$", "", bare).lower()


def index_titles(header: Sequence[str]) -> dict[str, int]:
    """Return the index of the first column with each normalized title."""
    indexes: dict[str, int] = {}
    for index, title in enumerate(header):
        indexes.setdefault(normalize_title(title), index)
    return indexes


def match_columns(header: Sequence[str]) -> dict[str, int]:
    """Return the column index of each field that `header` names by one of `HEADER_NAMES`."""
    indexes = index_titles(header)
    if indexes.keys() & HEADER_NAMES["url"]:
        indexes.pop("id", None)  # Beside a URL, it may be only a row number.
    columns = {}
    for field, names in HEADER_NAMES.items():
        if matches := [indexes[name] for name in names if name in indexes]:
            columns[field] = matches[0]
    if "price" in indexes and "list_price" not in columns and columns["price"] != indexes["price"]:
        columns["list_price"] = indexes["price"]  # "Price" beside "Sale price".
    if "ratings" in indexes and "rating" not in columns:
        columns["rating"] = indexes["ratings"]
        if columns["rating_count"] == columns["rating"]:
            del columns["rating_count"]
    if "review_count" in columns and "rating_count" not in columns:
        columns["rating_count"] = columns.pop("review_count")
    return columns
