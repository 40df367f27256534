"""Subtitle files as editors and their tools save them."""

from tests.dramas.test_subtitles import stored, upload
from tests.support.http import outcome

FIRST = "00:00:01,000 --> 00:00:02,500\nKamu di mana?\nDi café, \u201cPak\u201d & Bu"
SECOND = "00:00:02,000 --> 00:00:04,000\n17"
LAST = "00:01:05,250 --> 00:01:07,000\nTahun\n1998"
SRT = f"1\n{FIRST}\n\n2\n{SECOND}\n\n3\n{LAST}\n\n"
VTT = """WEBVTT - Episode 1
Kind: captions

STYLE
::cue { color: white }

NOTE periksa lagi

pembuka
00:01.000 --> 00:02.500 line:90% align:center
<v Sari>Kamu <00:00:01.500><c.yellow>di mana?</c></v>
Di café, \u201cPak\u201d &amp; Bu

NOTE
dua baris
catatan

00:02.000 --> 00:04.000
17

penutup
00:01:05.250 --> 00:01:07.000
Tahun
1998
"""
ASS = """[Script Info]
ScriptType: v4.00+

[V4+ Styles]
Format: Name, Fontname, Fontsize
Style: Default,Arial,20

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:01:05.25,0:01:07.00,Default,,0,0,0,,Tahun\\N1998
Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,periksa lagi
Dialogue: 0,0:00:01.00,0:00:02.50,Default,Sari,0,0,0,,{\\an8\\i1}Kamu{\\i0} di mana?\\NDi café, \u201cPak\u201d & Bu
Dialogue: 0,0:00:02.00,0:00:04.00,Default,,0,0,0,,{\\p1}m 0 0 l 9 9{\\p0}17
Dialogue: 1,0:00:02.00,0:00:04.00,Default,,0,0,0,,{\\blur3}17
Dialogue: 0,0:00:05.00,0:00:06.00,Default,,0,0,0,,{\\p1}m 0 0 l 100 0 100 100
"""
UNNUMBERED = f"{FIRST}\n\n{LAST}\n\n{SECOND}"


def test_every_spelling_gives_the_same_cues(admin, app, bare_episode):
    texts = [
        *(SRT, SRT.strip(), SRT[2:], f"\n\nEpisode 1\n\n{SRT}", f"{SRT}\x1a", UNNUMBERED),
        *(SRT.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", "\n\n", " \n")),
        *(SRT.replace("\n\n", gap) for gap in ("\n", "\n\n\n", "\n\n\ufeff")),
        *(SRT.replace(" --> ", arrow) for arrow in ("-->", " -> ", " \u2014> ")),
        SRT.replace("mana?\n", "mana?\n\n"),
        SRT.replace("\n\n2\n", "\n\n8\n00:00:01,500 --> 00:00:01,900\n\n9\n"),
        UNNUMBERED.replace(",0", ".0").replace(",5", ".5").replace(",2", ".2").replace(" --> 00", ",0"),  # SBV
        *(VTT, VTT.replace("\n", "\r\n"), ASS, ASS.replace("Layer", "Marked").replace(": 0,", ": Marked=0,")),
    ]
    encoded = [SRT.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-32", "cp1252")]
    for content in [*map(str.encode, texts), *encoded]:
        reply = upload(admin, bare_episode, content)
        assert reply.status_code == 200, (reply.text, content)
        assert stored(admin, app, bare_episode) == {"id": SRT}, content


def test_a_file_that_cannot_be_read_whole_is_refused_and_replaces_nothing(admin, app, bare_episode):
    assert upload(admin, bare_episode, SRT.encode()).status_code == 200
    for content, cause in [
        ("", "no cue"),
        ("Catatan rapat", "no cue"),
        ("1\n00:00:01,000 --> 00:00:02,000\n\n2\n00:00:03,000 --> 00:00:04,000\n", "no cue"),
        (SRT.replace("00:00:02,000", "00:02"), "Line 7 has times"),
        (SRT.replace("00:00:02,000", "00:00:72,000"), "Line 7 has times"),
        (SRT.replace("00:00:04,000", "00:00:01,000"), "Line 7 has a cue that ends before"),
        (SRT[: SRT.index(":05,250")], "Line 10 begins a cue that has no times"),
        (SRT.replace("Tahun", "Ta\0hun"), "Line 12 holds a control"),
        (SRT + "\n" * 100_000, "100,000 lines"),
        (SRT * 7000, "1 MB"),
        (VTT.replace("\n17\n", "\n17\n\ntahun\n"), "Line 21 belongs to no cue"),
        (ASS.replace("0:01:05.25", "soon"), "Line 10 has times"),
        (ASS.replace("Start, End, Style", "Style, Start, End"), "Line 9 lists"),
        (ASS[: ASS.rindex("Default")], "Line 15 has too few"),
        ('<tt xmlns="http://www.w3.org/ns/ttml"><body><div><p begin="1s" end="2s">Hai</p></div></body></tt>', "TTML"),
        ("<SAMI><BODY><SYNC Start=1000><P>Hai</BODY></SAMI>", "SAMI"),
        ("{25}{50}Hai", "MICRODVD"),
        (SRT.encode().replace(b"Kamu", b"Ka\xffmu"), "UTF-8"),
    ]:
        reply = upload(admin, bare_episode, content if isinstance(content, bytes) else content.encode())
        assert outcome(reply) == (400, "INVALID_SUBTITLES"), cause
        assert cause in reply.json()["message"]
    chinese = "1\n00:00:01,000 --> 00:00:02,000\n你好\n".encode("gbk")
    assert outcome(upload(admin, bare_episode, chinese, "zh")) == (400, "INVALID_SUBTITLES")
    assert stored(admin, app, bare_episode) == {"id": SRT}


def test_a_form_carries_the_file_and_the_address_its_options(admin, app, bare_episode):
    files, options = {"file": ("ep1.vtt", VTT.encode())}, {"episode_id": bare_episode, "language": "ID_id"}
    reply = admin.request("POST", "/files/subtitle", files=files, data=options)
    assert "episode_id in the address" in reply.json()["message"]
    assert admin.request("POST", "/files/subtitle", files=files, params=options).status_code == 200
    assert stored(admin, app, bare_episode) == {"id-ID": SRT}
    assert outcome(upload(admin, bare_episode, SRT.encode(), "../x")) == (400, "INVALID_REQUEST")
    admin.ok("/v1/admin/subtitle/delete", episode_id=bare_episode, language="id-id")
    assert stored(admin, app, bare_episode) == {}
