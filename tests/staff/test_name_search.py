from lumbung.accounts.names import KYC_NAME_MATCHES, NICKNAME_MATCHES
from lumbung.core import db
from tests.support.kyc import submit_kyc


def test_names_are_found_by_their_words_and_kyc_names_only_by_reviewers(make_user, make_admin, admin, engine):
    agent = make_user()
    siti, maruf = make_user(nickname="🌸Siti🌸 Nur\u2019aini", inviter=agent), make_user(nickname="M. Ma'ruf_99")
    dewi = make_user(nickname="\U0001d4d3ewi Désy 小明")
    for borrowed in (str(siti.id), "0812 3456 7890", "wulan@example.com"):
        make_user(nickname=borrowed)
    kyc_id = submit_kyc(maruf, first_name="MUHAMMAD", last_name="SITIO")

    def found(staff, query):
        return [each["user_id"] for each in staff.ok("/v1/admin/user/list", query=query)["items"]]

    support = make_admin("USER_READ")
    for user, queries in (
        (siti, ["siti", " NURAINI  sit", "nur'aini", str(siti.id)]),
        (maruf, ["maruf", "m ma\u2019ruf 99"]),
        (dewi, ["dewi desy", "DÉSY", "小明"]),
    ):
        assert [found(support, query) for query in queries] == [[user.id]] * len(queries)
    for query in ("muhammad", "siti dewi", "0812 3456 7890", "wulan@example.com", "%", "' | !x:* \\", " ", "ﷺ" * 320):
        assert found(support, query) == [], query
    assert (found(admin, "siti"), found(make_admin(scope=agent), "siti")) == ([maruf.id, siti.id], [siti.id])
    shown = [staff.ok("/v1/admin/user/list", query="maruf")["items"][0]["kyc_name"] for staff in (admin, support)]
    assert shown == ["MUHAMMAD SITIO", None]
    assert [each["kyc_id"] for each in admin.ok("/v1/admin/kyc/list", name="sitio muh")["items"]] == [kyc_id]

    with engine.begin() as conn:
        db.execute(conn, "SET LOCAL enable_seqscan = off")
        for table, matches in (("users", NICKNAME_MATCHES), ("kyc_records", KYC_NAME_MATCHES)):
            plan = " ".join(db.column(conn, f"EXPLAIN SELECT FROM {table} WHERE {matches}", name="siti"))
            assert "Index Cond: (name_words(" in plan
