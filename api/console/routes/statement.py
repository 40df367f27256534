"""Uploading a statement, and answering what its table leaves open. The browser keeps the file between tries."""

import hashlib
from typing import cast

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from api.catalog import SCREENS
from api.console import links
from api.console.entries import Entries
from api.console.forms import open_form
from api.console.notices import act_once
from api.console.problems import Problem, of_error, of_refusal
from api.console.rendering import render_page
from api.console.visits import OwnForm, SignedIn
from api.errors import as_refusal
from api.screens.kinds import Action
from lumbung.treasury.statements.reading.schemas import Answer, Question

router = APIRouter()

_UPLOAD = "files/statement"


@router.post(f"/{_UPLOAD}")
def upload(visit: SignedIn, sent: OwnForm) -> Response:
    action = cast(Action, SCREENS[_UPLOAD])
    visit.operation(_UPLOAD).require(visit.call.admin)
    digest = hashlib.sha256(sent.content).hexdigest()
    entered = _with_words(sent.entries)
    if sent.text("asked_about") != digest:  # another file has been chosen since
        entered = {name: texts for name, texts in entered.items() if name not in Answer.model_fields}
    form, back = open_form(visit, action, entered), links.url("statement/list")
    question, option = None, None
    try:
        notice = act_once(visit.call, (_UPLOAD, entered, digest), lambda: form.send(entered, sent.content, back))
    except ValidationError as error:
        problems, status = of_error(error, form.fields, entered), 400
    except Exception as error:
        refusal = as_refusal(error)
        status, option = refusal.status, refusal.metadata.get("option")
        problems = of_refusal(refusal, form.fields, visit)
        if "question" in refusal.metadata:
            question = Question.model_validate_json(refusal.metadata["question"])
        if question or option:
            # What follows "Give" names the API's parameter, for which the page has an input.
            cause = refusal.message.rpartition(" Give ")[0] if option else refusal.message
            problems = [Problem("", cause)]
    else:
        if "hx-request" in visit.call.request.headers:
            return Response(headers={"HX-Redirect": notice.next_url})
        return RedirectResponse(notice.next_url, 303)
    context = {"question": question, "option": option, "digest": digest, "back": back}
    return render_page(
        visit, action.template, _UPLOAD, status, form=form, entered=entered, problems=problems, **context
    )


def _with_words(entered: Entries) -> Entries:
    """The page asks what each word means. The API takes the words of each meaning."""
    merged = dict(entered)
    for word, meaning in zip(entered.get("word", []), entered.get("meaning", []), strict=False):
        if meaning in ("money_in", "money_out", "booked", "not_booked"):
            merged[meaning] = [*merged.get(meaning, []), word]
    if not all(entered.get("columns", [])):  # one is still to be chosen, so it is asked again
        merged["columns"] = []
    return merged
