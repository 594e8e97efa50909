"""Thumbnails of stored photos, which the browser caches instead of requesting them from shops."""

from collections.abc import Sequence
from functools import lru_cache

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from warehouse.thumbnails import render_thumbnail
from warehouse.workspace import Workspace

_CACHE_HEADERS = {"Cache-Control": "private, max-age=31536000, immutable"}
_BOX_SCALE = 1000
"""A URL gives the edges of a crop in thousandths of the photo's size."""


def get_thumbnail_url(photo_id: str, box: Sequence[float] | None = None) -> str:
    """Return the URL of a photo, cropped to `box` (x1, y1, x2, y2, as fractions) if given."""
    crop = "-".join(str(round(_BOX_SCALE * max(edge, 0))) for edge in box or ())
    return f"/picture/{photo_id}/{crop or 'whole'}"


def create_thumbnail_route(workspace: Workspace) -> Route:
    """Return the route that serves the URLs from `get_thumbnail_url`."""

    @lru_cache(maxsize=4000)
    def load_jpeg(photo_id: str, crop: str) -> bytes:
        box = None
        if crop != "whole":
            box = [min(int(edge), _BOX_SCALE) / _BOX_SCALE for edge in crop.split("-")]
        is_valid = box is None or (len(box) == 4 and box[0] < box[2] and box[1] < box[3])
        if photo_id.isalnum() and is_valid and (jpeg := render_thumbnail(workspace, photo_id, box)):
            return jpeg
        # Raising keeps the miss out of the cache: the photo may be stored later.
        raise ValueError(f"No thumbnail for photo_id={photo_id!r} and crop={crop!r}")

    def serve_thumbnail(request: Request) -> Response:
        try:
            return Response(load_jpeg(**request.path_params), 200, _CACHE_HEADERS, "image/jpeg")
        except ValueError:
            return Response(status_code=404)

    return Route("/picture/{photo_id}/{crop}", serve_thumbnail)
