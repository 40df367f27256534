"""Turns a subtitle file into regular SRT with every cue, or refuses it and names the line."""

import html
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import charset_normalizer
from pysubs2 import SSAFile
from pysubs2.exceptions import FormatAutodetectionError
from pysubs2.formats import autodetect_format
from pysubs2.formats.subrip import SubripFormat
from pysubs2.formats.substation import EVENT_FORMAT_LINE
from pysubs2.time import timestamp_to_ms

from lumbung.dramas.errors import InvalidSubtitles

BYTES_MAX = 1_000_000
LINES_MAX = 100_000
# The languages whose files Windows saves in code page 1252. Other code pages cannot be told apart by their bytes.
_WESTERN = {"id", "ms", "jv", "su", "en", "tl", "fil", "es", "pt", "fr", "de", "it", "nl"}

_TIME = r"(?:(\d{1,2}):)?([0-5]?\d):([0-5]?\d)[.,](\d{1,3})"
_TIMING = re.compile(rf"{_TIME}[^\d]{{1,20}}{_TIME}(?:\s.*)?")
_MEANT_AS_TIMING = re.compile(r"\d+:\d+:\d+[.,:]\d|\d+:[\d:.,]+\s*-->|.{0,30}-->\s*\d+:\d")
_VTT_ASIDE = re.compile(r"(NOTE|STYLE|REGION)\b")
_VTT_ONLY_TAG = re.compile(r"<(?!/?[biu]>)(/?(c|v|lang|ruby|rt|[biu])\b|\d\d:)[^<>]*>")
_ASS_TAGS = re.compile(r"\{([^{}]*)\}")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")


class Line(NamedTuple):
    number: int
    text: str

    def refusal(self, problem: str) -> InvalidSubtitles:
        return InvalidSubtitles(f"Line {self.number} {problem}")


class Cue(NamedTuple):
    start_ms: int
    end_ms: int
    text: str


def to_srt(content: bytes, language: str) -> str:
    """In the order of time, without empty or repeated cues. Cues may overlap, as when two people speak."""
    texts = re.split(r"\r?\r?\n|\r", _decode(content, language), maxsplit=LINES_MAX)
    if len(texts) > LINES_MAX:
        raise InvalidSubtitles(f"A subtitle file may have {LINES_MAX:,} lines, and this one has more.")
    lines = [Line(number, text.strip()) for number, text in enumerate(texts, 1)]
    cues: dict[Cue, None] = {}
    for line, cue in _read(lines):
        words = "\n".join(filter(None, map(str.strip, cue.text.splitlines())))
        if words and cue.end_ms < cue.start_ms:
            raise line.refusal("has a cue that ends before it starts.")
        if words:
            cues[cue._replace(text=words)] = None
    if not cues:
        raise InvalidSubtitles("The file has no cue with text. It must be SRT, WebVTT, ASS, SSA or SBV.")
    stamp = SubripFormat.ms_to_timestamp
    return "".join(
        f"{number}\n{stamp(cue.start_ms)} --> {stamp(cue.end_ms)}\n{cue.text}\n\n"
        for number, cue in enumerate(sorted(cues, key=lambda cue: cue.start_ms), 1)
    )


def _decode(content: bytes, language: str) -> str:
    if len(content) > BYTES_MAX:
        raise InvalidSubtitles("A subtitle file may have 1 MB, and this one is larger.", max_bytes=BYTES_MAX)
    # UTF-8 with a damaged byte would be garbled as a code page.
    is_western = language.partition("-")[0] in _WESTERN and content.decode(errors="ignore").isascii()
    encodings = ["utf_8", "utf_16", "utf_32", *(["cp1252"] if is_western else [])]
    reading = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=100).best()
    if reading is None:
        raise InvalidSubtitles("The file is damaged, or not in Unicode. Save it as UTF-8 and upload it again.")
    return str(reading).replace("\ufeff", "").rstrip("\0\x1a")


def _read(lines: list[Line]) -> Iterator[tuple[Line, Cue]]:
    for line in lines:
        if _CONTROL.search(line.text):
            raise line.refusal("holds a control character, so the file is damaged or not text.")
    opening = next((line.text for line in lines if line.text), "")
    if opening.startswith(("<", "{")):
        _refuse_by_name("\n".join(line.text for line in lines[:20]).lstrip()[:2000])
    if opening.startswith("WEBVTT"):
        return _webvtt(lines)
    is_substation = any(line.text.lower() in ("[script info]", "[events]") for line in lines)
    return _substation(lines) if is_substation else _subrip(lines)


def _refuse_by_name(opening: str) -> None:
    """pysubs2 reads these only in part: it guesses SAMI's end times, and skips TTML's nested divisions."""
    try:
        name = autodetect_format(opening).upper()
    except FormatAutodetectionError:
        return
    if name in ("TTML", "SAMI", "MICRODVD"):
        raise InvalidSubtitles(f"This is a {name} file. Export it as SRT, WebVTT or ASS.")


def _substation(lines: list[Line]) -> Iterator[tuple[Line, Cue]]:
    """Only the words are kept. Each event is read alone, so that a refusal can name its line."""
    usual_fields = EVENT_FORMAT_LINE["ass"].replace(" ", "").lower().split(",")[1:]
    for line in lines:
        kind, _, fields = line.text.lower().replace(" ", "").partition(":")
        if kind == "format" and "start" in fields and fields.split(",")[1:] != usual_fields:
            raise line.refusal("lists the events' fields in an unusual order. Export the file as SRT.")
        if kind != "dialogue":
            continue
        try:
            (event,) = SSAFile.from_string(line.text, "ssa")  # which takes any first field
        except ValueError:
            raise line.refusal("has times that are not written as 0:00:01.00.") from None
        if fields.count(",") < len(usual_fields):
            raise line.refusal("has too few fields. The file may be cut short.")
        yield line, Cue(event.start, event.end, _spoken(event.text))


def _spoken(text: str) -> str:
    """Without tags and drawings. pysubs2's way to find those takes the square of their number."""
    parts, is_drawing = _ASS_TAGS.split(text), False
    words = parts[:1]
    for tags, following in zip(parts[1::2], parts[2::2], strict=True):
        for scale in re.findall(r"\\p(\d)", tags):
            is_drawing = scale != "0"
        words.append("" if is_drawing else following)
    return re.sub(r"\\[Nn]", "\n", "".join(words)).replace(r"\h", " ")


# pysubs2 takes whatever stands between two timings for text, notes and cue names too, and drops a number at its end.
# So the next two find each cue's lines themselves.


def _subrip(lines: list[Line]) -> Iterator[tuple[Line, Cue]]:
    timed = _timed(lines)
    is_double_spaced = not any(following[0].text for _, following in timed if following)
    for timing, following in timed:
        said = [line for line in following if line.text]
        ends_in_number = said and said[-1].text.isdigit() and timing is not timed[-1][0]
        if ends_in_number and (said[-1] is following[-1] or is_double_spaced):
            said.pop()  # the next cue's
        for line in said[1:]:
            if line.text.isdigit() and not lines[line.number - 2].text and not is_double_spaced:
                raise line.refusal("begins a cue that has no times. The file may be cut short.")
        yield timing, _cue(timing, "\n".join(line.text for line in said))


def _webvtt(lines: list[Line]) -> Iterator[tuple[Line, Cue]]:
    for timing, following in _timed(lines):
        blocks = _blocks(following)
        said = blocks.pop(0) if following and following[0].text else []
        for block in blocks:
            names_next_cue = len(block) == 1 and block[0] is following[-1] and block[0].number < len(lines)
            if not (names_next_cue or _VTT_ASIDE.match(block[0].text)):
                raise block[0].refusal("belongs to no cue. Remove the empty line above it, or give it times.")
        yield timing, _cue(timing, html.unescape(_VTT_ONLY_TAG.sub("", "\n".join(line.text for line in said))))


def _timed(lines: list[Line]) -> list[tuple[Line, list[Line]]]:
    """Each timing line, with the lines up to the next. Those before the first are a heading."""
    found: list[tuple[Line, list[Line]]] = []
    for line in lines:
        if _TIMING.fullmatch(line.text):
            found.append((line, []))
        elif _MEANT_AS_TIMING.match(line.text):
            raise line.refusal("has times that are not written as 00:00:01,000 --> 00:00:03,000.")
        elif found:
            found[-1][1].append(line)
    return found


def _blocks(lines: list[Line]) -> list[list[Line]]:
    return [list(block) for has_text, block in groupby(lines, lambda line: bool(line.text)) if has_text]


def _cue(timing: Line, text: str) -> Cue:
    start, end = (timestamp_to_ms([part or "0" for part in parts]) for parts in re.findall(_TIME, timing.text)[:2])
    return Cue(start, end, text)
