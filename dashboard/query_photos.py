"""Uploaded query photos, kept in memory under an id in the URL so that Back restores a result."""

import hashlib
import io
from collections import OrderedDict
from threading import Lock

import streamlit as st
from PIL import Image
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dashboard.renderer import Renderer
from warehouse.errors import TrendloomError
from warehouse.photos import Photo, UnreadablePhotoError, decode_photo
from warehouse.thumbnails import encode_data_url, encode_thumbnail

_MAX_PHOTO_COUNT = 64

_photos_by_id: OrderedDict[str, bytes] = OrderedDict()
_lock = Lock()


def render_photo_uploader(label: str) -> None:
    """Add an uploader. An upload becomes the URL's `photo`, and reruns the page."""
    current_id = st.query_params.get("photo", "")
    # The key changes with the URL, which empties the uploader.
    upload = st.file_uploader(label, key=f"upload-{_compute_id(current_id.encode())}")
    if upload and (photo_id := _store_photo(upload)) != current_id:
        st.query_params["photo"] = photo_id
        st.rerun()


def get_query_photo(renderer: Renderer) -> bytes | None:
    """Return the URL's `photo`, if any. Add a notice if it has been evicted."""
    photo_id = st.query_params.get("photo", "")
    photo = _photos_by_id.get(photo_id)
    if photo_id and not photo:
        renderer.render_notice("The photo in this address is no longer held. Upload it again.")
    return photo


def encode_preview_url(photo: bytes) -> str:
    """Return a thumbnail of a query photo as a data URL."""
    return encode_data_url(encode_thumbnail(decode_photo(photo).pixels))


def decode_upload(upload: UploadedFile) -> Photo:
    """Decode an uploaded photo, or raise `TrendloomError` with its name and a remedy."""
    try:
        return decode_photo(upload.getvalue())
    except UnreadablePhotoError as error:
        raise TrendloomError(
            f"{upload.name} cannot be used ({error}). Save it again as a JPEG or PNG file, and "
            "upload that."
        ) from error


def _store_photo(upload: UploadedFile) -> str:
    """Keep a lossless copy of the downscaled photo, evicting the oldest, and return its id."""
    photo_id, file = _compute_id(upload.getvalue()), io.BytesIO()
    Image.fromarray(decode_upload(upload).pixels).save(file, "PNG", compress_level=1)
    with _lock:
        _photos_by_id[photo_id] = file.getvalue()
        _photos_by_id.move_to_end(photo_id)
        if len(_photos_by_id) > _MAX_PHOTO_COUNT:
            _photos_by_id.popitem(last=False)
    return photo_id


def _compute_id(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
