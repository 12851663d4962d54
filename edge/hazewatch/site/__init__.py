"""The site reference: what a camera remembers of its own view. See docs/site-reference.md."""
