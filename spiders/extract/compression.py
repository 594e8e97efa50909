"""Gzip decompression with a size limit."""

import zlib

GZIP_MAGIC = b"\x1f\x8b"
MAX_PAGE_BYTES = 50 * 2**20
"""Size limit after decompression. It is the maximum of the sitemap protocol."""


def decompress_gzip(compressed: bytes, max_length: int) -> bytes:
    """Return at most `max_length` bytes of the gzip members in `compressed`.

    Bytes after the last member are ignored, since cache plugins append comments there and
    `gzip.decompress` rejects them.

    Raises:
        zlib.error: `compressed` is not gzip data, or a member is corrupt or truncated.
    """
    if not compressed.startswith(GZIP_MAGIC):
        raise zlib.error("Not a gzipped file")
    content = bytearray()
    while True:
        decompressor = zlib.decompressobj(zlib.MAX_WBITS | 16)
        content += decompressor.decompress(compressed, max_length - len(content))
        if len(content) == max_length:
            return bytes(content)
        if not decompressor.eof:
            raise zlib.error("the file ended before the end of the gzip stream")
        compressed = decompressor.unused_data
        if not compressed.startswith(GZIP_MAGIC):
            return bytes(content)
