"""Parts of pages. A section renders into the page that it is given, and imports no view."""
