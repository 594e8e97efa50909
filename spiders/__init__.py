"""Web crawling (`crawl`), page extraction (`extract`), and the value parsers they share."""
