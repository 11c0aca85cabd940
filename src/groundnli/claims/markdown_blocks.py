"""Markdown as blocks, with offsets. markdown-it gives only lines, so its text is found in those."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token
from more_itertools import split_before

from groundnli.claims.blocks import PARAGRAPH_RANK, Block
from groundnli.claims.fields import key_words
from groundnli.claims.wording import FUNCTION_WORDS, bare

# Indented text is no code here, and a line such as "[dog]: brown" is no link's definition.
_PARSER = MarkdownIt("js-default").disable(["code", "reference", "text_join"])
_BOLD_LINE_RANK = 7
_SENTENCE_OPENERS = frozenset("a an the there it two three no".split())
_WORDS_A_TAG = 3


def read_markdown(text: str) -> tuple[str, list[Block]]:
    """The text with blanks for its markup, and its blocks. Only line feeds may end its lines."""
    reader = _Reader(text)
    blocks = list(reader.blocks(_PARSER.parse(text)))
    return "".join(reader.visible), blocks


class _Reader:
    """What it does not find to be markup stays visible, also if it is in no block."""

    def __init__(self, text: str) -> None:
        self._text, self.visible, self._position = text, list(text), 0
        self._lines = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def blocks(self, tokens: Sequence[Token]) -> Iterator[Block]:
        depth, rows = 0, list[list[Block]]()
        for before, token in pairwise([Token("", "", 0), *tokens]):
            if token.map:
                self._position = max(self._position, self._lines[token.map[0]])
            if token.type.startswith("list_item"):
                depth += token.nesting
                self._blank(token.info and token.info + token.markup, token)
            elif token.type == "fence" and len(token.info.split()) == 1:
                self._blank(token.info, token)
            elif token.type == "tr_open":
                rows.append([])
            elif token.type == "table_close":
                yield from self._table(rows)
                rows = []
            elif token.type == "inline" and rows:
                rows[-1] += self._lines_of(token)[:1] or [Block(0, 0)]
            elif token.type == "inline" and before.type == "heading_open":
                rank = int(before.tag[1])
                yield from (
                    own._replace(kind="heading", rank=rank) for own in self._lines_of(token)
                )
            elif token.type == "inline":
                yield from self._paragraph(self._lines_of(token), PARAGRAPH_RANK + depth)

    def _find(self, piece: str, token: Token) -> int:
        end = self._lines[token.map[1]] if token.map else len(self._text)
        start = self._text.find(piece, self._position, end)
        self._position = self._position if start < 0 else start + len(piece)
        return start

    def _blank(self, markup: str, token: Token) -> None:
        if markup and (start := self._find(markup, token)) >= 0:
            self.visible[start : self._position] = " " * len(markup)

    def _lines_of(self, inline: Token) -> list[Block]:
        """Where each of its lines is. The markup between its pieces of text is blanked."""
        starts = [(self._find(line.strip(), inline), line) for line in inline.content.split("\n")]
        lines = [Block(a, a + len(line.strip())) for a, line in starts if a >= 0 and line.strip()]
        if len(lines) < len(starts):
            return lines
        position, end, gaps = lines[0].start, lines[-1].end, []
        for piece in _texts(inline):
            if (start := self._text.find(piece, position, end)) < 0:
                return lines
            gaps.append((position, start))
            position = start + len(piece)
        for start, stop in [*gaps, (position, end)]:
            self.visible[start:stop] = " " * (stop - start)
        return lines

    def _paragraph(self, lines: Sequence[Block], rank: int) -> Iterator[Block]:
        """Runs of lines that belong together. A bold line is a heading."""
        texts = [self._shown(line) for line in lines]
        is_prose = any(text.endswith((".", "!", "?")) or ". " in text for text in texts)
        is_bold = [_is_bold(self._text[line.start : line.end]) for line in lines]

        def starts_block(n: int) -> bool:
            return is_bold[n] or is_bold[n - 1] or _breaks(texts[n - 1], texts[n], is_prose)

        for run in split_before(range(len(lines)), starts_block):
            start, end = lines[run[0]].start, lines[run[-1]].end
            own = _BOLD_LINE_RANK if is_bold[run[0]] and rank == PARAGRAPH_RANK else rank
            yield Block(start, end, "heading" if is_bold[run[0]] else "text", own)

    def _table(self, rows: Sequence[Sequence[Block]]) -> Iterator[Block]:
        """A row's first cell names it, and goes with the cell after it."""
        header, *body = rows
        keys = [key_words(self._shown(cell)) for cell in header]
        for column, cell in enumerate(header):
            is_carried = any(self._shown(row[column]) for row in body)
            yield cell._replace(kind="key" if is_carried else "heading")
        for name, *cells in body:
            owner = " ".join(filter(None, [self._shown(name), keys[0]]))
            fields = [
                cell._replace(kind="field", owner=owner, key=key, path=f"{self._shown(name)}.{key}")
                for cell, key in zip(cells, keys[1:], strict=True)
                if any(map(str.isalnum, self._shown(cell)))
            ]
            if not fields:
                yield name._replace(kind="field", key=keys[0])
            elif name.end:
                fields[0] = fields[0]._replace(start=name.start, value_start=fields[0].start)
            yield from fields

    def _shown(self, block: Block) -> str:
        return "".join(self.visible[block.start : block.end]).strip()


def _texts(token: Token) -> Iterator[str]:
    for child in token.children or ():
        if child.type == "image":
            yield from _texts(child)
        elif child.type == "text_special" and child.info == "entity":
            yield child.markup
        else:
            yield from child.content.split()


def _is_bold(line: str) -> bool:
    line = line.removesuffix(":")
    return line.startswith("**") and line.endswith("**") and line.count("**") == 2


def _breaks(above: str, below: str, is_prose: bool) -> bool:
    """Whether a line ends because its writer ended it, and not because it was full."""
    if not (above and below) or above.endswith(":"):
        return True
    last, first = above.split()[-1], bare(below.split()[0])
    if last.endswith((",", "-")) or last.lower() in FUNCTION_WORDS:
        return False
    opens_sentence, has_key = first.lower() in _SENTENCE_OPENERS, ": " in below[:30]
    if is_prose:
        return has_key or (first[:1].isupper() and opens_sentence)
    is_tag = max(len(above.split()), len(below.split())) <= _WORDS_A_TAG
    is_tag &= first not in FUNCTION_WORDS
    return opens_sentence or has_key or is_tag or first[:1].isupper()
