"""One module for each page, named after its URL path, with a `render_page(page)` function."""
