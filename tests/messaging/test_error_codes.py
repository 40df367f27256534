import pytest

from lumbung.providers.error_codes import explain_message_error


@pytest.mark.parametrize(
    ("error", "said"),
    [
        ("Twilio error 30003", "off or had no signal"),
        ("Twilio error 39999", "error dictionary"),
        ("HTTP 400: 21211 The 'To' number +62813102600 is not valid", "not a valid phone number"),
        ("HTTP 401: unreadable reply", "our credentials"),
        ("131026: Message undeliverable", "no WhatsApp"),
        ("SMTP 550: 5.1.1 <131026@example.com> unknown", "no such mailbox"),
        ("SMTP 452: 4.2.2 Over quota", "full"),
        ("SMTP 421: Try later", "for the moment"),
    ],
)
def test_an_error_is_explained_by_its_most_telling_code(error, said):
    assert said in explain_message_error(error)


def test_what_is_not_known_is_not_guessed():
    assert [explain_message_error(error) for error in (None, "HTTP 422: to_number 628131026000 is odd")] == [None] * 2


def test_a_failed_payout_is_explained_on_its_page(make_holder, admin, visitor, sandbox, step):
    order_no = make_holder(5000).withdraw(100)
    sandbox.ok("/behaviour", payout="fail")
    step(order_no), step(order_no)
    assert "The bank knows no such account" in visitor(admin).open("withdrawal/detail", order_no=order_no).html
