from lumbung.dramas.settings import DramaSettings
from tests.support.waiting import race


def wide(text):
    return "".join(chr(ord(char) + 0xFEE0) for char in text)


BLOCKED = [
    "asu",
    "Dasar ASU!",
    wide("Asu"),
    "asuransi asu",
    "a\u200bsu",
    "ásu",
    "_asu_",
    "asu123",
    "asu😀",
    "\U0001d41a\U0001d42c\U0001d42e",  # mathematical bold
    "你asu啊",
    "JUDI   online",
    "judi\u3000\nonline",
    "slot",
    "你是傻逼吧",
    "SCHEISSE",
    "奶油和奶",
    "c++",
]
INNOCENT = ["asuransi", "Masuk", wide("MASUK"), "basu", "judi", "judi onlinenya", "slots", "奶油蛋糕", "c", "14040"]


def test_the_word_screen(admin, make_user, make_episode, set_setting):
    set_setting(DramaSettings(comments_per_user_per_minute=100))
    user, episode_id = make_user(), make_episode()
    listed = ["asu", "ASU", "Judi Online", wide("SLOT"), "傻逼", "Scheiße", "奶", "c++", "404"]
    added = admin.ok("/v1/admin/sensitive-word/add", words=listed)["items"]
    assert len(added) == len(listed) - 1
    admin.ok("/v1/admin/sensitive-word/add", words=["奶油"], allowed=True)

    def post(text):
        return user.refused("/v1/comment/post", episode_id=episode_id, offset_seconds=0, content=text)

    assert {text: post(text) for text in BLOCKED} == dict.fromkeys(BLOCKED, (400, "COMMENT_BLOCKED"))
    assert {text: post(text) for text in INNOCENT} == dict.fromkeys(INNOCENT, (200, None))
    assert admin.ok("/v1/admin/comment/list")["total"] == len(INNOCENT)
    assert admin.ok("/v1/admin/sensitive-word/try", text="ASU masuk")["items"] == ["asu"]

    (word,) = admin.ok("/v1/admin/sensitive-word/list", query="AS")["items"]
    admin.ok("/v1/admin/sensitive-word/remove", word_ids=[word["word_id"]])
    assert post("asu") == (200, None)
    assert admin.refused("/v1/admin/sensitive-word/add", words=["\u200b"]) == (400, "INVALID_REQUEST")


def test_comments_are_limited_also_in_parallel(make_user, make_episode):
    user, comment = make_user(), {"episode_id": make_episode(), "offset_seconds": 90, "content": "Hai"}
    for wrong in {"offset_seconds": 91}, {"offset_seconds": -1}, {"content": " \u200b"}, {"content": "x" * 101}:
        assert user.refused("/v1/comment/post", **comment | wrong) == (400, "INVALID_REQUEST")
    assert sorted(race([lambda: user.refused("/v1/comment/post", **comment)[0]] * 9)) == [200] * 6 + [429] * 3
    assert make_user().ok("/v1/comment/post", **comment | {"content": "<b>a</b>\n\u202eb"})["content"] == "<b>a</b> b"


def test_order_paging_and_removal(admin, make_user, make_episode, sql):
    author, other, episode_id = make_user(), make_user(), make_episode()
    late, first, twin, early = (
        author.ok("/v1/comment/post", episode_id=episode_id, offset_seconds=seconds, content="Hai")["comment_id"]
        for seconds in (80, 10, 10, 5)
    )

    def listed(**body):
        page = other.ok("/v1/comment/list", episode_id=episode_id, **body)
        return [comment["comment_id"] for comment in page["items"]], page["next_cursor"]

    page, cursor = listed(page_size=2)
    assert (page, listed(cursor=cursor)) == ([early, first], ([twin, late], None))
    assert listed(from_seconds=10)[0] == [first, twin, late]

    assert other.refused("/v1/comment/delete", comment_id=first) == (404, "COMMENT_NOT_FOUND")
    author.ok("/v1/comment/delete", comment_id=first)
    for _ in range(2):
        assert admin.ok("/v1/admin/comment/remove", comment_id=late, reason="Spoiler")["removed_by"] == admin.id
    assert listed()[0] == [early, twin]
    assert admin.ok("/v1/admin/comment/list", user_id=author.id, removed=True, query="HAI")["total"] == 2
    assert sql("SELECT user_id, reason FROM audit_log WHERE action = 'comment.remove'") == [(author.id, "Spoiler")]
