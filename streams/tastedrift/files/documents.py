"""JSON: a record on each line, an array of records, or records printed one under another."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import compress

import msgspec

from tastedrift.errors import TastedriftError
from tastedrift.files.blocks import Block
from tastedrift.files.names import MissingField, Shape, find_mapping, names_in, places_of
from tastedrift.files.sources import BLOCK_BYTES, NOT_TEXT, Opened, codec
from tastedrift.records.mapping import Columns, Mapping
from tastedrift.records.paths import Path, parse_source
from tastedrift.records.presets import DELETED, Document, Preset
from tastedrift.records.refusals import decode_each
from tastedrift.records.settings import InputSettings

_SAMPLE = 300
_AT_ONCE = 50_000
_WRAPPERS = {"data", "events", "interactions", "items", "records", "rows", "results", "batch"}
_ARRAY = re.compile(rb"\s*\[\s*(\{|\]\s*$)")
_WRAPPED = re.compile(rb'"(%s)"\s*:\s*\[\s*\{' % "|".join(sorted(_WRAPPERS)).encode())
_DOCUMENT = msgspec.json.Decoder(Document)

Texts = tuple[Sequence[int], list[bytes]]
"""Records, and the line on which each starts."""


def is_json(file: Opened, encoding: str) -> bool:
    start = _start(file, encoding)
    by_name = {".json", ".jsonl", ".ndjson"} & {suffix.lower() for suffix in file.path.suffixes}
    return start.lstrip().startswith(b"{") or bool(_ARRAY.match(start) or by_name)


def read_documents(file: Opened, shape: Shape, settings: InputSettings) -> Iterator[Block]:
    names: dict[Path, None] = {}
    preset: Preset | None = None
    for lines, texts in _texts(file, shape, settings.encoding):
        sample = decode_each(_DOCUMENT, texts[:_SAMPLE] + texts[:: len(texts) // _SAMPLE + 1])[0]
        preset = preset or shape.preset_for(settings, set().union(*sample))
        if not preset:
            names |= dict.fromkeys(names_in(sample))
            if mapping := _our_own(shape, list(names), settings):
                yield Block(
                    mapping, lines, partial(_columns_of_all, shape, settings, texts), records=texts
                )
                continue
        documents, positions, refused = Mapping({}, settings, preset).parse(texts, whole=True)
        if not documents:
            mapping = Mapping({}, settings)
        else:
            names |= dict.fromkeys(names_in(documents[:_SAMPLE]))
            unseen = set().union(*documents) - {path[0] for path in names}
            names |= {(key,): None for key in sorted(unseen)}
            mapping = find_mapping(shape, list(names), settings, preset, all_names=False)
        yield Block(
            mapping,
            [lines[position] for position in positions],
            partial(mapping.pick, documents),
            [(lines[position], texts[position], why) for position, why in sorted(refused)],
            deleted=[document.get(DELETED) is True for document in documents] if preset else (),
        )


def _our_own(shape: Shape, names: list[Path], settings: InputSettings) -> Mapping | None:
    """The mapping, if it would leave the records as they are."""
    if settings.event_types or settings.time_format or settings.topic_separator:
        return None
    with suppress(MissingField):
        mapping = find_mapping(shape, names, settings, all_names=False)
        if not places_of(mapping) and not shape.given(settings):
            return mapping
    return None


def _columns_of_all(shape: Shape, settings: InputSettings, texts: list[bytes]) -> Columns:
    mapping = Mapping({name: parse_source(name) for name in shape.fields}, settings)
    documents, positions, _ = mapping.parse(texts)
    found = dict(zip(positions, documents, strict=True))
    return mapping.pick([found.get(position, {}) for position in range(len(texts))])


def _texts(file: Opened, shape: Shape, encoding: str) -> Iterator[Texts]:
    start, blocks = _start(file, encoding), _blocks(file, encoding)
    if b"\0" in start[:8]:
        raise TastedriftError(f"the file is not UTF-8 text; {NOT_TEXT}")
    first_line, _, others = start.strip().partition(b"\n")
    one_line = not others and _WRAPPED.search(first_line)
    is_array = _ARRAY.match(start) and not (others and first_line.rstrip().endswith(b"]"))
    if is_array or first_line.strip() == b"{" or one_line:
        lines, texts = _whole(b"".join(blocks), shape)
        for at in range(0, len(texts), _AT_ONCE):
            yield lines[at : at + _AT_ONCE], texts[at : at + _AT_ONCE]
        return
    first = 1
    for block in blocks:
        texts = list(map(bytes.strip, block.splitlines()))
        numbers: Sequence[int] = range(first, first := first + len(texts))
        if not all(texts):
            numbers, texts = list(compress(numbers, texts)), list(filter(None, texts))
        if texts:
            yield numbers, texts


def _blocks(file: Opened, encoding: str) -> Iterator[bytes]:
    """Whole lines in UTF-8."""
    if codec(encoding) != "utf-8-sig":
        text = file.text(encoding)
        while lines := text.readlines(BLOCK_BYTES):
            yield "".join(lines).removeprefix("\ufeff").encode()
        return
    while block := file.stream.read(BLOCK_BYTES):
        block = (block + file.stream.readline()).removeprefix(b"\xef\xbb\xbf")
        if not block.isascii():
            _check_encoding(block)
        yield block


def _check_encoding(block: bytes) -> None:
    """A damaged line is a dead letter; where most lines with accents fail, the file is at fault."""
    try:
        block.decode()
    except UnicodeDecodeError:
        accented = [line for line in block.splitlines() if not line.isascii()]
        failing = sum(line.decode(errors="ignore").encode() != line for line in accented)
        if failing >= 3 and 2 * failing > len(accented):
            raise


def _whole(data: bytes, shape: Shape) -> Texts:
    texts: list[bytes]
    try:
        texts = list(map(bytes, _elements(data, shape)))
    except (msgspec.DecodeError, RecursionError) as error:
        if data.lstrip().startswith(b"["):
            place = re.search(r"byte (\d+)", str(error))
            line = data.count(b"\n", 0, int(place[1]) if place else None) + 1
            raise TastedriftError(f"line {line}: {error}") from None
        texts = [text.strip() for text in re.split(rb"(?m)^(?=\{)", data) if text.strip()]
    lines, line, at = [], 1, 0
    for text in texts:
        found = data.index(text, at)
        lines.append(line := line + data.count(b"\n", at, found))
        line, at = line + text.count(b"\n"), found + len(text)
    return lines, [re.sub(rb"[\r\n]\s*", b" ", text) if b"\n" in text else text for text in texts]


def _elements(data: bytes, shape: Shape) -> list[msgspec.Raw]:
    if not data.lstrip().startswith(b"["):
        members = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
        lists = [members[key] for key in members.keys() & _WRAPPERS]
        if len(lists) != 1 or not _ARRAY.match(lists[0]) or _is_record(members, shape):
            return [msgspec.Raw(data.strip())]
        data = bytes(lists[0])
    return msgspec.json.decode(data, type=list[msgspec.Raw])


def _is_record(members: dict[str, msgspec.Raw], shape: Shape) -> bool:
    try:
        find_mapping(shape, [(key,) for key in members], InputSettings())
    except TastedriftError as error:
        return not isinstance(error, MissingField)
    return True


def _start(file: Opened, encoding: str) -> bytes:
    return file.start.decode(codec(encoding), errors="ignore").removeprefix("\ufeff").encode()
