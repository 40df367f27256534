from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Header

from api.bodies import RawBody
from api.calls import Anyone
from lumbung.core.errors import InvalidSign
from lumbung.core.provider_config import configured
from lumbung.messaging import delivery
from lumbung.providers.twilio import read_callback

router = APIRouter(include_in_schema=False)


@router.post(delivery.SMS_CALLBACK_PATH, status_code=204)
def sms_status(
    delivery_id: int, body: RawBody, call: Anyone, x_twilio_signature: Annotated[str, Header()] = ""
) -> None:
    """Twilio's status callback: a signed form."""
    config = call.runtime.config
    form = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    url = delivery.sms_callback_url(config, delivery_id)
    report = read_callback(configured(config.twilio, "twilio"), url, form, x_twilio_signature)
    if report is None:
        raise InvalidSign
    with call.begin() as conn:
        delivery.record_sms_receipt(conn, call.clock, delivery_id, report)
