import psycopg
import pytest

from tests.support.kyc import submit_kyc
from tests.support.people import new_key

USER, KYC = "/v1/admin/user", "/v1/admin/kyc"


def test_notes_are_kept_once_and_for_good_and_read_by_their_own_team(make_user, make_admin, clock, sql):
    user, support, reviewer = make_user(), make_admin("USER_READ", "USER_MANAGE"), make_admin("KYC_REVIEW")
    kyc_id = submit_kyc(user)
    note = {"request_id": new_key(), "user_id": user.id, "text": " Menelepon soal isi saldo.\nRp 1.500.000 "}
    assert support.ok(f"{USER}/add-note", **note) == support.ok(f"{USER}/add-note", **note)
    reviewer.ok(f"{KYC}/add-note", request_id=new_key(), kyc_id=kyc_id, text="Foto KTP buram")
    sql("INSERT INTO staff_notes (user_id, text, created_at) VALUES (%(id)s, 'Dari 1.0', '2020-01-01')", id=user.id)

    def read(admin, path, **whose):
        return [(each["author"], each["text"]) for each in admin.ok(f"{path}/notes", **whose)["items"]]

    assert read(support, USER, user_id=user.id) == [(support.username, note["text"].strip()), (None, "Dari 1.0")]
    assert read(reviewer, KYC, kyc_id=kyc_id) == [(reviewer.username, "Foto KTP buram")]
    assert support.refused(f"{KYC}/notes", kyc_id=kyc_id) == (403, "FORBIDDEN")
    assert support.refused(f"{USER}/add-note", **note | {"text": " \n"}) == (400, "INVALID_REQUEST")
    for change in ("UPDATE staff_notes SET text = 'x'", "DELETE FROM staff_notes", "TRUNCATE staff_notes"):
        with pytest.raises(psycopg.Error, match="staff_notes"):
            sql(change)

    sql("UPDATE users SET status = 'STAGED'")
    assert support.refused(f"{USER}/add-note", **note | {"request_id": new_key()}) == (409, "ACCOUNT_NOT_ACTIVE")
