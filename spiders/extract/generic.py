"""The fallback reader: classifies a page as a product, list or article, and extracts it."""

from dataclasses import replace
from functools import cached_property

from spiders.extract import articles, data
from spiders.extract.data import Record
from spiders.extract.document import Document, Element, get_ancestors, get_text
from spiders.extract.listings import list_page, merged, product_page
from spiders.extract.markup import nodes, opengraph, products, state
from spiders.extract.paging import next_pages
from spiders.extract.reconciliation import merge_card, reconcile_price
from spiders.extract.urls import is_home_page, is_same_page
from spiders.extract.visible import labels
from spiders.extract.visible.cards import Card, find_product_grid
from spiders.extract.visible.page_price import is_labelled
from spiders.extract.visible.product import VisibleProduct
from spiders.extract.visible.stock import read_script_stock
from spiders.page import Reading
from spiders.values import department_of
from warehouse.records import Listing, Story

_MIN_GRID_SIZE = 4


def read_generic_page(document: Document) -> Reading:
    """Read a page that no site reader recognises."""
    if document.json is not None:
        return list_page(state.find_product_list(document))
    return _PageAnalysis(document).read_page()


def read_product(document: Document) -> Listing:
    """Extract the product of a page that is known to be a product page."""
    return _PageAnalysis(document).read_product()


class _PageAnalysis:
    """The sources of data on a page, each parsed only if the cheaper ones are insufficient."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.nodes: list[Record] = nodes.parse_json_ld(document) + nodes.parse_microdata(document)
        self.product_nodes = products.find_product_nodes(self.nodes)
        self.markup_listings = [
            products.parse_listing(document, node) for node in self.product_nodes
        ]

    def read_page(self) -> Reading:
        """Classify the page by markup first and visible content second, and extract it."""
        if (
            any(item.name or item.price for item in self.main_listings)
            and not self.is_mislabelled_list
        ):
            return product_page(self.read_product())
        if len(self.markup_listings) > 1 and not (
            self.is_tagged_as_product or self.looks_like_product
        ):
            return self.read_list()
        article = articles.find_article_node(self.nodes)
        if self.is_tagged_as_product or (not article and self.looks_like_product):
            return product_page(self.read_product())
        if not article and (stories := self.inline_stories):
            return Reading(stories=stories, more_urls=next_pages(self.document))
        if (article or self.looks_like_article) and not is_home_page(self.document.url or "?"):
            story = articles.read_article(self.document, article)
            return Reading(stories=(story,) if story.images else (), is_detail=True)
        return self.read_list()

    @cached_property
    def main_listings(self) -> list[Listing]:
        """The markup blocks about the page's own product, excluding recommendations."""
        candidates = [item for item in self.markup_listings if not self.is_recommendation(item)]
        with_page_url = [item for item in candidates if self.has_page_url(item)]
        without_url = [item for item in candidates if item.url is None]
        if len({item.name for item in candidates} - {None}) <= 1:
            return with_page_url + without_url or candidates
        titles = f"{self.document.title} {self.document.meta.get('og:title')}".lower()
        named = [item for item in candidates if item.name and item.name.lower() in titles]
        main = data.first(with_page_url or (named if len(named) <= 2 else []))
        main = main or (without_url[0] if len(without_url) == 1 else None)
        if main is None:
            return []
        return [
            main,
            *(item for item in with_page_url + without_url if item.name in (main.name, None)),
        ]

    def has_page_url(self, listing: Listing) -> bool:
        page_urls = (self.document.url, self.document.declared_url)
        return any(is_same_page(listing.url, page_url) for page_url in page_urls)

    def is_recommendation(self, listing: Listing) -> bool:
        """Return whether a card links to `listing` and the page has a different heading."""
        if (
            listing.url is None
            or self.has_page_url(listing)
            or listing.url not in self.cards_by_link
        ):
            return False
        return listing.name != get_text(self.document.html.find(".//h1"))

    @cached_property
    def is_mislabelled_list(self) -> bool:
        """Whether a list declares itself a Product, as some do for search result ratings."""
        if any(item.sku or item.in_stock is not None for item in self.main_listings):
            return False
        return self.is_price_in_card and self.is_mostly_grid

    @cached_property
    def visible(self) -> VisibleProduct:
        return VisibleProduct(self.document, data.first(item.name for item in self.main_listings))

    @cached_property
    def cards(self) -> list[Card]:
        return find_product_grid(self.document)

    @cached_property
    def cards_by_link(self) -> dict[object, Listing]:
        """Cards merged by URL. On a page of unknown URL, the key is the card's element."""
        listings: dict[object, Listing] = {}
        for card in self.cards:
            key = card.listing.url or card.element
            listings[key] = merged(listings.get(key, card.listing), card.listing)
        return listings

    @cached_property
    def is_tagged_as_product(self) -> bool:
        tagged = opengraph.parse_product_tags(self.document)
        return tagged.price is not None or (
            opengraph.declares_product(self.document) and not self.is_price_in_card
        )

    def is_in_card(self, element: Element) -> bool:
        return not {card.element for card in self.cards}.isdisjoint(get_ancestors(element))

    @cached_property
    def is_price_in_card(self) -> bool:
        price_tag = self.visible.prices.current_tag
        if price_tag is None or not self.is_in_card(price_tag.element):
            return False
        # A product's own price box may hold a link, to its seller or delivery terms.
        priced = [card.listing for card in self.cards if card.listing.price]
        return len(priced) != 1 or bool(priced[0].images)

    @cached_property
    def is_mostly_grid(self) -> bool:
        """Whether the main content is priced cards, with no product for sale outside them."""
        if self.visible.prices.has_clear_price and not self.is_price_in_card:
            return False
        indicator, visible_elements = self.visible.stock_indicator, self.visible.region.positions
        priced_count = sum(
            bool(card.listing.price) and card.element in visible_elements for card in self.cards
        )
        return priced_count >= _MIN_GRID_SIZE and (indicator is None or self.is_in_card(indicator))

    @cached_property
    def state_listing(self) -> Listing | None:
        region = self.visible.region
        return state.find_product_by_title(
            self.document, get_text(region.heading) or region.known_name
        )

    @cached_property
    def orphan_offer(self) -> Listing:
        return products.parse_orphan_offer(self.document)

    @cached_property
    def looks_like_product(self) -> bool:
        if self.is_price_in_card or self.is_mostly_grid:
            return False
        price_tag = self.visible.prices.current_tag
        has_name = self.visible.region.heading is not None
        has_stock_status = self.visible.in_stock is not None
        if price_tag is None:
            is_priced = self.state_listing is not None or self.orphan_offer.price is not None
            return is_priced or (has_name and has_stock_status and len(self.cards) < 2)
        # An article may mention a price in its body text.
        return has_stock_status or (
            has_name and (is_labelled(price_tag) or not self.looks_like_article)
        )

    @property
    def inline_stories(self) -> tuple[Story, ...]:
        is_shop = any(card.listing.price for card in self.cards)
        return () if is_shop else articles.read_inline_stories(self.document)

    @cached_property
    def looks_like_article(self) -> bool:
        if "article:published_time" in self.document.meta:
            return True
        if sum(card.listing.price is not None for card in self.cards) > 1:
            return False
        has_few_cards = len(self.cards) < 3 or self.document.html.xpath("//article//h1")
        return bool(has_few_cards) and articles.looks_like_article(self.document)

    def read_product(self) -> Listing:
        visible, tagged = self.visible, opengraph.parse_product_tags(self.document)
        listing = merged(
            Listing(url=self.document.canonical_url),
            *self.main_listings,
            replace(tagged, name=None),
        )
        if listing.price:
            blocks = [
                (self.product_nodes[self.markup_listings.index(item)], item)
                for item in self.main_listings
            ]
            listing = reconcile_price(self.document, listing, blocks, tagged, visible.prices)
        if not (listing.name and listing.price and listing.currency):
            listing = merged(listing, visible.read_listing(), self.state_listing, tagged)
        if listing.price is None:
            listing = merged(listing, replace(self.orphan_offer, in_stock=None))
        if listing.rating is None:
            listing = merged(listing, visible.read_rating())
        breadcrumbs = labels.read_breadcrumbs(self.document, self.nodes, listing.name)
        return replace(
            listing,
            sku=listing.sku
            or (None if listing.variant_skus else labels.read_visible_sku(visible.region)),
            brand=listing.brand or labels.read_visible_brand(visible.region),
            shop_category=listing.shop_category or breadcrumbs,
            department=listing.department
            or department_of(listing.name or "")
            or department_of(f"{listing.shop_category} {breadcrumbs}"),
            list_price=visible.prices.get_list_price(listing.price) or listing.list_price,
            in_stock=self.resolve_stock(listing),
            images=listing.images or visible.read_images(),
        )

    def resolve_stock(self, listing: Listing) -> bool | None:
        """Return the stock status from markup, visible content or scripts, in that order."""
        if listing.in_stock is not None:
            # Some shops write one block for each size.
            if not (listing.in_stock or any(block.in_stock for block in self.main_listings)):
                return False
            return bool(listing.sizes_in_stock) or not self.visible.is_clearly_sold_out
        if self.visible.in_stock is not None:
            return self.visible.in_stock
        state_stock = self.state_listing.in_stock if self.state_listing else None
        return data.first(
            [state_stock, self.orphan_offer.in_stock, read_script_stock(self.document.source)]
        )

    def read_list(self) -> Reading:
        """Read a list, preferring markup, which has more fields but may cover fewer products."""
        listed = products.parse_item_lists(self.document, self.nodes)
        if not any(item.price for item in listed):
            listed = self.markup_listings + listed
        card_listings = list(self.cards_by_link.values())
        if any(item.price for item in listed):
            cards = {card.name: card for card in card_listings if card.name} | self.cards_by_link
            listings = [merge_card(item, cards.get(item.url or item.name)) for item in listed]
        elif any(item.price for item in card_listings):
            listings = card_listings
        else:
            # Links without a price may be stories, which only their detail pages reveal.
            listings = state.find_product_list(self.document)
        detail_urls = data.distinct(item.url for item in (*listings, *card_listings, *listed))
        if not (detail_urls or listings):
            return Reading()
        return replace(list_page(listings, next_pages(self.document)), detail_urls=detail_urls)
