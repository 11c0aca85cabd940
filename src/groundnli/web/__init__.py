"""The HTTP API, and the pages for checking, reviewing and studies."""
