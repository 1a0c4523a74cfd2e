"""Markdown as rows of styled text, in blocks so small that showing the end of a reply never costs its length."""
