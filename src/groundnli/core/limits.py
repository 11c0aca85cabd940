"""Limits on input, all well above real use. docs/formats.md lists them."""

MAX_PHOTO_PIXELS = 120_000_000
MAX_PHOTO_BYTES = 200_000_000
MAX_TEXT_CHARACTERS = 10_000
MAX_CLAIM_TOKENS = 512
MAX_ROW_CHARACTERS = 1_000_000
