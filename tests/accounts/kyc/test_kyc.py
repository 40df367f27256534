from datetime import timedelta
from functools import partial

import psycopg
import pytest

from lumbung.accounts.kyc import service
from lumbung.accounts.kyc.errors import KycRequired
from lumbung.accounts.sign_in.passwords import hash_password
from tests.support.http import outcome
from tests.support.kyc import kyc_submission, picture, submit_kyc, upload_photo
from tests.support.waiting import race

NUMBER = "3171000000000001"


def test_a_rejected_user_sees_why_and_may_submit_again(make_user, admin, engine):
    user = make_user()
    assert user.ok("/v1/kyc/status") == {"record": None}
    first = submit_kyc(user)
    assert user.refused("/v1/kyc/submit", **kyc_submission(user)) == (409, "KYC_ALREADY_SUBMITTED")
    admin.ok("/v1/admin/kyc/reject", kyc_id=first, reason="PHOTO_UNREADABLE")
    assert user.ok("/v1/kyc/status")["record"]["reject_reason"] == "PHOTO_UNREADABLE"
    assert admin.refused("/v1/admin/kyc/pass", kyc_id=first) == (409, "KYC_ALREADY_REVIEWED")
    with engine.begin() as conn, pytest.raises(KycRequired):
        service.require_passed(conn, user.id)

    second = submit_kyc(user)
    assert admin.ok("/v1/admin/kyc/pass", kyc_id=second) == admin.ok("/v1/admin/kyc/pass", kyc_id=second)
    assert user.ok("/v1/kyc/status")["record"]["status"] == "PASSED"
    with engine.begin() as conn:
        service.require_passed(conn, user.id)


def test_one_document_passes_once_however_it_is_spelt_and_in_a_race(make_user, admin, sql):
    spellings = [("ID", NUMBER), ("id", "3171 0000 0000 0001"), ("SG", "3171-000000-000001")] * 3
    records = [submit_kyc(make_user(), country=country, number=number) for country, number in spellings]

    replies = race(partial(admin.post, "/v1/admin/kyc/pass", kyc_id=kyc_id) for kyc_id in records)

    assert sorted(map(outcome, replies)) == [(200, None)] + [(409, "DOCUMENT_IN_USE")] * 8
    waiting = admin.ok("/v1/admin/kyc/list", status="PENDING")["items"]
    assert admin.ok("/v1/admin/kyc/detail", kyc_id=waiting[0]["kyc_id"])["document_in_use"]
    with pytest.raises(psycopg.errors.UniqueViolation):
        sql("UPDATE kyc_records SET status = 'PASSED'")


def test_parallel_submissions_make_one_record(make_user):
    user = make_user()
    replies = race([partial(user.post, "/v1/kyc/submit", **kyc_submission(user))] * 6)
    assert sorted(reply.status_code for reply in replies) == [200] + [409] * 5


def test_the_number_is_stored_encrypted_and_shown_to_a_reviewer(make_user, admin, sql, logs):
    kyc_id = submit_kyc(make_user(), number=NUMBER)
    admin.ok("/v1/admin/kyc/pass", kyc_id=kyc_id)
    assert NUMBER not in str(sql("SELECT * FROM kyc_records, audit_log")) + logs.getvalue()
    assert admin.ok("/v1/admin/kyc/detail", kyc_id=kyc_id)["number"] == NUMBER


def test_a_photo_link_opens_only_that_photo_and_only_for_a_while(make_user, admin, app, clock):
    link = admin.ok("/v1/admin/kyc/detail", kyc_id=submit_kyc(make_user()))["front_photo"]
    photo = app.get(link)
    assert (photo.content, photo.headers["content-type"]) == (picture(), "image/jpeg")
    assert outcome(app.get(link.replace(".jpg", ".png"))) == (403, "LINK_EXPIRED")
    assert outcome(app.get(link.replace("expires=1", "expires=2"))) == (403, "LINK_EXPIRED")
    clock.wall_offset = timedelta(minutes=6)
    assert outcome(app.get(link)) == (403, "LINK_EXPIRED")


def test_a_submission_needs_its_own_photos_and_a_plausible_number(make_user):
    user, other = make_user(), make_user()
    borrowed = kyc_submission(user, holder_photo_id=upload_photo(other))
    assert user.refused("/v1/kyc/submit", **borrowed) == (404, "PHOTO_NOT_FOUND")
    assert "16 digits" in user.post("/v1/kyc/submit", **kyc_submission(user, number="317100")).json()["message"]


def test_someone_who_closed_an_account_and_came_back_passes_with_the_same_document(make_user, admin):
    leaver = make_user(password_hash=hash_password("old password"))
    earlier = submit_kyc(leaver, number=NUMBER)
    admin.ok("/v1/admin/kyc/pass", kyc_id=earlier)
    leaver.ok("/v1/user/close", password="old password")
    records = [submit_kyc(make_user(), number=NUMBER) for _ in range(3)]
    assert not admin.ok("/v1/admin/kyc/detail", kyc_id=records[0])["document_in_use"]

    replies = race(partial(admin.post, "/v1/admin/kyc/pass", kyc_id=kyc_id) for kyc_id in records)

    assert sorted(map(outcome, replies)) == [(200, None)] + [(409, "DOCUMENT_IN_USE")] * 2
    assert admin.ok("/v1/admin/kyc/detail", kyc_id=earlier)["status"] == "REJECTED"
