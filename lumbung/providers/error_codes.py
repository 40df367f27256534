"""What the providers' codes mean, and what support can do about each.

The codes are those of Twilio's error dictionary, Meta's Cloud API (which Qontak passes on), RFC 3463 and Xendit.
"""

import re

_OURS = "This is our fault and not the user's: tell whoever runs the servers."
_TWILIO = {
    "20003": f"Twilio did not accept our credentials. {_OURS}",
    "20429": "We sent more at once than Twilio allows. A new code should get through.",
    "21211": "This is not a valid phone number. Check it with the user.",
    "21408": f"Our Twilio account may not send to this country. {_OURS}",
    "21606": f"Our sender cannot send SMS to this number. {_OURS}",
    "21610": "The user has opted out of our SMS, by replying STOP. They can reply START.",
    "21612": "Twilio has no route from our sender to this number's carrier. Try WhatsApp or e-mail.",
    "21614": "This is not a mobile number. Check it with the user.",
    "30001": "Too many messages were waiting to go out. A new code should get through.",
    "30002": f"Our Twilio account is suspended. {_OURS}",
    "30003": "The phone was off or had no signal. Ask the user to check it, and then to ask for a new code.",
    "30004": "The phone or its carrier blocks our messages. Ask the user to look at their blocked senders.",
    "30005": "The carrier does not know this number. It may be mistyped, or its SIM may have expired.",
    "30006": "This is a landline, or its carrier cannot be reached. Try another number, or e-mail.",
    "30007": "Twilio or the carrier took the message for spam. If many have this, our sender or text is at fault.",
    "30008": "The carrier gave no reason. Ask the user to try again, or to use WhatsApp.",
    "30450": "Twilio suspects SMS fraud and has blocked this number, usually for 15 to 30 minutes.",
    "30453": "Twilio suspects SMS fraud and has blocked this number, usually for a few hours.",
}
_WHATSAPP = {
    "130429": "We sent more at once than WhatsApp allows. A new code should get through.",
    "130472": "Meta holds back messages to this number as part of an experiment. Use SMS.",
    "131026": "The number has no WhatsApp, or the app is too old, or the user has not accepted its terms. Use SMS.",
    "131031": f"Meta has locked our WhatsApp account. {_OURS}",
    "131042": f"Meta cannot bill our WhatsApp account. {_OURS}",
    "131048": f"Meta limits our number, since too many of its messages were reported as spam. {_OURS}",
    "131049": "Meta chose not to deliver it, to limit what this user gets from businesses. Use SMS.",
    "131056": "This number got too many of our messages in a short time. Ask the user to wait a little.",
}
# The first that fits is taken, so a provider's own code comes before the status that carried it.
_MESSAGE_ERRORS = {
    **{rf"^(Twilio error|HTTP \d+:) {code}\b": meaning for code, meaning in _TWILIO.items()},
    **{rf"^(?!SMTP).*\b{code}\b": meaning for code, meaning in _WHATSAPP.items()},
    r"^SMTP \d+: 5\.1\.[123]\b": "There is no such mailbox. Check the address with the user.",
    r"^SMTP \d+: [45]\.2\.2\b": "The mailbox is full. Ask the user to make room.",
    r"^SMTP 53[045]:": f"The mail server did not accept our credentials. {_OURS}",
    r"^SMTP \d+: 5\.7\.": "The mail server refused it as spam, or by a rule of its own.",
    r"^SMTP 4": "The mail server could not take it for the moment.",
    r"^SMTP 5": "The mail server refused it for good. Check the address with the user.",
    r"^HTTP 40[13]:": f"The provider did not accept our credentials. {_OURS}",
    r"^HTTP 429:": "We sent more at once than the provider allows. A new code should get through.",
    r"^HTTP 5": "The provider had a fault of its own. The message may have gone out all the same.",
    r"^No answer": "The provider did not answer in time. The message may have gone out all the same.",
    r"^Could not connect": "We could not reach the provider, so this try sent nothing.",
    r"^Twilio error": "It is listed by its number in Twilio's error dictionary.",
}
_PAYMENT_FAILURES = {
    "DESTINATION_MAXIMUM_LIMIT": "The account or e-wallet cannot take this much. A smaller amount may go through.",
    "INELIGIBLE_TRANSACTION": "The provider can no longer refund this payment.",
    "INSUFFICIENT_BALANCE": "Our balance at the provider was too low.",
    "INVALID_DESTINATION": "The bank knows no such account, or it is closed. Check the number with the user.",
    "MAXIMUM_USER_BALANCE_EXCEEDED": "The refund would take the payer's e-wallet over its limit.",
    "REFUND_NOT_SUPPORTED": "This way of paying has no refunds.",
    "REFUND_TEMPORARILY_UNAVAILABLE": "The provider cannot refund it for the moment. Try again later.",
    "REJECTED_BY_CHANNEL": "The bank or e-wallet refused it. Another try may go through.",
    "REVERSED": "The bank or e-wallet sent the money back.",
    "TEMPORARY_TRANSFER_ERROR": "The bank's network had a passing fault. Another try may go through.",
    "TRANSFER_ERROR": "The transfer failed, and would fail again. The user should use another account.",
    "UNKNOWN_BANK_NETWORK_ERROR": "The bank's network refused it and gave no reason.",
}


def explain_message_error(error: str | None) -> str | None:
    """For the `error` of a sender's `Report`."""
    return next((meaning for pattern, meaning in _MESSAGE_ERRORS.items() if re.search(pattern, error or "")), None)


def explain_payment_failure(code: str | None) -> str | None:
    """For a payout or a refund."""
    return _PAYMENT_FAILURES.get(code or "")
