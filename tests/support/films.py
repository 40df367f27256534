"""An MP4 that players play. Its H.264 frames hold raw samples, so it needs no encoder and grows quickly."""

import struct

COLUMNS, ROWS, FRAMES_PER_SECOND = 22, 40, 25  # in macroblocks of 16 pixels
WIDTH, HEIGHT = 16 * COLUMNS, 16 * ROWS


def golomb(number):
    return f"{number + 1:b}".zfill(2 * (number + 1).bit_length() - 1)


def packed(*bits):
    text = "".join(bits)
    return int(text + "0" * (-len(text) % 8), 2).to_bytes((len(text) + 7) // 8)


def frame(number):
    """A key frame of one grey, with its length before it."""
    samples, raw_block = bytes([60 + number % 150]) * 256 + b"\x80" * 128, golomb(25)
    header = packed(golomb(0), golomb(7), golomb(0), "0000", golomb(number % 2), "00", golomb(0), raw_block)
    unit = b"\x65" + header + samples + (packed(raw_block) + samples) * (COLUMNS * ROWS - 1) + b"\x80"
    return struct.pack(">I", len(unit)) + unit


def box(name, *parts):
    return struct.pack(">I4s", 8 + sum(map(len, parts)), name.encode()) + b"".join(parts)


def table(name, *numbers):
    return box(name, struct.pack(f">4x{len(numbers)}I", *numbers))


def sample_description():
    size = golomb(COLUMNS - 1) + golomb(ROWS - 1)
    sequence = b"\x67\x42\xc0\x33" + packed(golomb(0), golomb(0), golomb(2), golomb(1), "0", size, "1100", "1")
    picture = b"\x68" + packed("11", "00", "111", "000", "111", "000", "1")
    sets = [b"\xe1", len(sequence).to_bytes(2), sequence, b"\x01", len(picture).to_bytes(2), picture]
    visual = struct.pack(">6xH16xHHII4xH32xHh", 1, WIDTH, HEIGHT, 72 << 16, 72 << 16, 1, 24, -1)
    return box("stsd", struct.pack(">4xI", 1), box("avc1", visual, box("avcC", b"\x01", sequence[1:4], b"\xff", *sets)))


def film(megabytes):
    frames = [frame(number) for number in range(megabytes * 10**6 // len(frame(0)) + 1)]
    count, opening = len(frames), box("ftyp", b"isom\0\0\0\0isomavc1")
    identity = struct.pack(">I12xI12xI", 1 << 16, 1 << 16, 1 << 30)
    samples = box(
        "stbl",
        sample_description(),
        table("stts", 1, count, 1),
        table("stsc", 1, 1, count, 1),
        table("stsz", 0, count, *map(len, frames)),
        table("stco", 1, len(opening) + 8),
    )
    where = box("dinf", box("dref", struct.pack(">4xI", 1), box("url ", b"\0\0\0\x01")))
    media = box(
        "mdia",
        table("mdhd", 0, 0, FRAMES_PER_SECOND, count, 0),
        box("hdlr", struct.pack(">8x4s13x", b"vide")),
        box("minf", box("vmhd", struct.pack(">I8x", 1)), where, samples),
    )
    track = box("tkhd", struct.pack(">I8xI4xI16x36sII", 3, 1, count, identity, WIDTH << 16, HEIGHT << 16))
    movie = box("mvhd", struct.pack(">12xIIIH10x36s24xI", FRAMES_PER_SECOND, count, 1 << 16, 256, identity, 2))
    return opening + box("mdat", *frames) + box("moov", movie, box("trak", track, media))
