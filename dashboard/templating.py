"""The Jinja environment. Values are escaped, never parsed as Markdown, and must be defined."""

import json
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from dashboard import charts
from dashboard.cards import Card, to_card
from dashboard.images import get_thumbnail_url
from rank.forecast.queries import format_forecast_skill
from rank.listing.product_filter import ProductFilter
from rank.momentum.queries import format_momentum
from rank.popularity.queries import format_star_interval
from rank.styles.queries import format_style_rating
from warehouse.formatting import (
    format_change,
    format_count,
    format_date,
    format_date_range,
    format_price,
)


def bind_action(action_type: str, **fields: Any) -> Markup:
    """Return the attribute that makes a button or input send an action to `dashboard.actions`."""
    return Markup('data-action="{}"').format(json.dumps({"type": action_type, **fields}))


def _is_http_url(url: object) -> bool:
    return isinstance(url, str) and url.startswith(("http://", "https://"))


_ENVIRONMENT = Environment(
    loader=PackageLoader("dashboard"), autoescape=True, auto_reload=False, undefined=StrictUndefined
)
_ENVIRONMENT.tests["http_url"] = _is_http_url
_ENVIRONMENT.globals.update(
    Card=Card,
    ProductFilter=ProductFilter,
    bind_action=bind_action,
    charts=charts,
    format_change=format_change,
    format_count=format_count,
    format_date=format_date,
    format_date_range=format_date_range,
    format_forecast_skill=format_forecast_skill,
    format_momentum=format_momentum,
    format_price=format_price,
    format_star_interval=format_star_interval,
    format_style_rating=format_style_rating,
    get_thumbnail_url=get_thumbnail_url,
    to_card=to_card,
)


def render_template(template_name: str, /, **variables: Any) -> Markup:
    """Render `templates/{template_name}.html`."""
    return Markup(_ENVIRONMENT.get_template(f"{template_name}.html").render(variables))
