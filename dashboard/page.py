"""The object that each view receives: a renderer, the publication, and data that views share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from markupsafe import Markup

from dashboard.filters import Filters
from dashboard.renderer import Renderer
from rank.catalog.queries import Extent, get_extent
from rank.market.counterparts import SourceRole, include_counterparts
from rank.momentum.queries import has_history
from rank.momentum.subjects import Subject, has_shop
from rank.planning.shortlist import load_shortlisted_ids
from rank.styles.corrections import Corrections, load_corrections
from rank.styles.queries import Style, StyleExample, list_style_examples, list_styles
from warehouse.publication import Publication
from warehouse.scope import Scope


@dataclass
class Page(Renderer):
    """A renderer with access to the latest publication. It lasts for one render."""

    publication: Publication

    @property
    def scope(self) -> Scope:
        """The scope that the filters select."""
        return self.filters.scope

    @cached_property
    def extent(self) -> Extent:
        """The date range and size of the scope."""
        return get_extent(self.publication, self.scope)

    @property
    def period_start(self) -> date:
        """The first day of the selected period, which ends with the scope's last crawl."""
        start = (self.extent.last_day or date.today()) - self.filters.period
        return max(start, self.extent.first_day or start)

    @cached_property
    def styles(self) -> dict[int, Style]:
        """The styles in the scope by id, largest first."""
        return {style.style_id: style for style in list_styles(self.publication, self.scope)}

    @cached_property
    def all_styles(self) -> dict[int, Style]:
        """The styles by id, regardless of the filters."""
        return {style.style_id: style for style in list_styles(self.publication, Scope())}

    @cached_property
    def has_shop(self) -> bool:
        """Whether any source in the scope has listings, and not only photos."""
        return has_shop(self.publication, self.scope)

    @cached_property
    def has_history(self) -> bool:
        """Whether the scope has enough crawls to classify anything as rising or falling."""
        return has_history(self.publication, self.scope)

    @cached_property
    def corrections(self) -> Corrections:
        """The user's corrections, including unpublished ones."""
        return load_corrections(self.workspace)

    @cached_property
    def shortlisted_ids(self) -> set[int | str]:
        """The ids of the shortlisted styles and products."""
        return load_shortlisted_ids(self.workspace, self.publication)

    def include_counterparts(self, *roles: SourceRole) -> Page:
        """Return this page with both sides of a comparison in its filters, and so in its links."""
        return self.replace_scope(include_counterparts(self.publication, self.scope, *roles))

    def replace_scope(self, scope: Scope) -> Page:
        """Return this page with `scope` in its filters, and so in its links."""
        url_parameters = self.filters.url_parameters | {
            "source": scope.sources,
            "vertical": scope.verticals,
            "department": scope.department or (),
            "price": scope.prices,
        }
        filters = replace(self.filters, scope=scope, url_parameters=url_parameters)
        return replace(self, filters=filters)

    def get_style_name(self, style_id: int) -> str:
        """Return the name of any style, including a merged one or one outside the scope."""
        names: dict[int, str | None] = {key: style.name for key, style in self.all_styles.items()}
        names |= {merge.style_id: merge.style_name for merge in self.corrections.merges}
        return names.get(style_id) or f"Style {style_id}"

    def load_examples(self, style_ids: Iterable[int], limit: int) -> dict[int, list[StyleExample]]:
        """Return up to `limit` typical garments for each of `style_ids`."""
        examples: dict[int, list[StyleExample]] = {style_id: [] for style_id in style_ids}
        for example in list_style_examples(self.publication, self.scope, list(examples), limit):
            examples[example.style_id].append(example)
        return examples

    def format_style_link(self, style_id: int) -> Markup:
        """Return a link to a style. It clears the filters if they exclude the style."""
        if style_id in self.styles:
            return self.format_link(self.styles[style_id].name, "style", id=style_id)
        unfiltered = Renderer(self.workspace, Filters(), key_prefix=self.key_prefix)
        return unfiltered.format_link(self.get_style_name(style_id), "style", id=style_id)

    def format_subject_link(self, subject: Subject) -> Markup:
        """Return a link to the page of any subject."""
        if subject.style_id is not None:
            return self.format_link(subject.name, "style", id=subject.style_id)
        if subject.topic == "tracker":
            return self.format_link(subject.name, "tracker", id=subject.subject)
        return self.format_link(subject.name, "subject", topic=subject.topic, id=subject.subject)

    def render_category_tabs(self, path: str, categories: Sequence[str]) -> str | None:
        """Add a tab for each category and return the selected one, or None if there are none."""
        if not categories:
            self.render_empty_state("Add a shop or a table that has photos and prices.")
            return None
        return self.render_tabs(path, "category", {name: name.capitalize() for name in categories})

    def render_empty_state(self, hint: str) -> None:
        """Add a notice that there is no data, with `hint` unless the filters may be the cause."""
        is_filtered = not self.scope.is_empty
        self.render_notice(
            "Nothing within these filters." if is_filtered else f"Nothing yet. {hint}"
        )
