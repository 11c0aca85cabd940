"""Receipts, tickets and signs that are drawn here, with true and false claims about them.

The pictures and the wordings are by the author of the judge's rules. The two splits share neither
their values nor their wordings.
"""

import random

from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from groundnli import Example

PICTURES = {"dev": 4, "test": 10}
"""Of each kind."""

ITEMS = "Coffee Bagel Salad Soup Muffin Juice Pasta Burger Lemonade Omelette".split()
CITIES = "Lisbon Bergen Krakow Geneva Dublin Seville Turin Ghent".split()
SIGNS = ["ROAD CLOSED", "FRESH BREAD", "STAFF ONLY", "WET PAINT", "BOAT HIRE", "FARM SHOP"]
FONTS = ("DejaVu Sans", "DejaVu Serif", "DejaVu Sans Mono")
WORDINGS = {
    "dev": {
        "total": "The total is {}.",
        "price": "The {item} costs {}.",
        "item": "The receipt lists a {}.",
        "seat": "The seat is {}.",
        "time": "The train departs at {}.",
        "city": "The ticket is to {}.",
        "words": 'The sign says "{}".',
        "hours": "It is open until {}.",
    },
    "test": {
        "total": "The receipt shows a total of {}.",
        "price": "The price of the {item} was {}.",
        "item": "The receipt includes a {}.",
        "seat": "The ticket is for seat {}.",
        "time": "Departure is at {}.",
        "city": "This is a ticket to {}.",
        "words": 'A sign reads "{}".',
        "hours": "The sign says that it is open until {}.",
    },
}


def drawn(rows, size, colours, draw):
    """Each row is one text, or a label with its value at the right. It is tilted and blurred."""
    font = ImageFont.truetype(findfont(draw.choice(FONTS)), size)
    picture = Image.new("RGB", (560, 80 + round(1.6 * size) * len(rows)), colours[0])
    pen = ImageDraw.Draw(picture)
    for n, (left, *right) in enumerate(rows):
        top = 40 + round(1.6 * size) * n
        pen.text((35, top), left, colours[1], font)
        pen.text((525, top), "".join(right), colours[1], font, anchor="ra")
    tilted = picture.rotate(draw.uniform(-1.5, 1.5), Image.BICUBIC, fillcolor=colours[0])
    return tilted.filter(ImageFilter.GaussianBlur(0.5))


def one_digit_off(text, draw):
    place = draw.choice([n for n, character in enumerate(text) if character.isdecimal()][-3:])
    return text[:place] + str((int(text[place]) + draw.randint(1, 4)) % 6 or 6) + text[place + 1 :]


def receipt(draw):
    *items, absent = draw.sample(ITEMS, 5)
    cents = draw.sample(range(150, 1500, 5), 4)
    *prices, total = (f"${own / 100:.2f}" for own in (*cents, sum(cents)))
    rows = [("CORNER CAFE",), ("Receipt",), *zip(items, prices, strict=True), ("TOTAL", total)]
    return drawn([*rows, ("Thank you",)], 24, ("white", "black"), draw), [
        ("total", total, one_digit_off(total, draw), None),
        ("price", prices[1], prices[2], items[1].lower()),
        ("item", items[0].lower(), absent.lower(), None),
    ]


def ticket(draw):
    start, end = draw.sample(CITIES, 2)
    seat = f"{draw.randint(11, 48)}{draw.choice('ACDF')}"
    leaves, arrives = (
        f"{draw.randint(*hours):02}:{draw.randint(0, 59):02}" for hours in ((6, 11), (13, 22))
    )
    rows = [
        ("TRAIN TICKET",),
        ("From", start),
        ("To", end),
        ("Departs", leaves),
        ("Arrives", arrives),
    ]
    return drawn([*rows, ("Seat", seat)], 26, ("#f4ecd0", "navy"), draw), [
        ("seat", seat, one_digit_off(seat, draw), None),
        ("time", leaves, arrives, None),
        ("city", end, start, None),
    ]


def sign(draw):
    (words, other), hour = draw.sample(SIGNS, 2), draw.randint(4, 8)
    colours = draw.choice([("darkred", "white"), ("gold", "black"), ("darkgreen", "white")])
    return drawn([(words,), (f"Open until {hour} pm",)], 46, colours, draw), [
        ("words", words.capitalize(), other.capitalize(), None),
        ("hours", f"{hour} pm", f"{hour + 2} pm", None),
    ]


def drawn_claims(split):
    draw = random.Random(split)
    return [
        Example(
            WORDINGS[split][name].format(value, item=item), image=picture, label=label, group=name
        )
        for kind in (receipt, ticket, sign)
        for picture, facts in (kind(draw) for _ in range(PICTURES[split]))
        for name, true, false, item in facts
        for value, label in ((true, True), (false, False))
    ]
