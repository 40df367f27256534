"""The two routes behind every declared screen."""

import hashlib
from dataclasses import replace

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from api.catalog import SCREENS
from api.console import edits, entries, links, menu, panels
from api.console.entries import Entries
from api.console.forms import ActionForm, open_form
from api.console.menu import page_named
from api.console.notices import act_once
from api.console.panels import Panel
from api.console.problems import Problem, of_error, of_refusal
from api.console.rendering import render_page
from api.console.visits import OwnForm, SignedIn, Visit
from api.errors import as_refusal
from api.screens.kinds import Action, Page, Screen
from lumbung.core.errors import (
    IdempotencyConflict,
    MethodNotAllowed,
    NotFound,
    Refusal,
    Unauthenticated,
    VersionConflict,
)

router = APIRouter()


@router.get("/{module}/{verb}")
def show(module: str, verb: str, visit: SignedIn) -> Response:
    screen = _screen(visit, module, verb)
    if isinstance(screen, Action):
        form = open_form(visit, screen, visit.query)
        if screen.edits and form.subject:
            edits.remember(visit, screen, form.subject.record)
        entered = form.first_entries() | {"request_id": [visit.new_request_id()]}
        return _show_form(form, entered, _way_back(screen, visit.query), [], 200)
    return _show_page(visit, page_named(screen.name))


@router.post("/{module}/{verb}")
def act(module: str, verb: str, visit: SignedIn, sent: OwnForm) -> Response:
    action = _screen(visit, module, verb)
    if not isinstance(action, Action):
        raise MethodNotAllowed
    entered, back = sent.entries, _way_back(action, sent.entries)
    whole_form = (action.name, entered, hashlib.sha256(sent.content).hexdigest())
    if remark := _remark(visit, action, entered):
        return _show_form(open_form(visit, action, entered), entered, back, [], 409, remark)
    try:
        # Opened inside, since the twin of a form that deleted its subject could no longer open it.
        notice = act_once(
            visit.call, whole_form, lambda: open_form(visit, action, entered).send(entered, sent.content, back)
        )
    except ValidationError as error:
        form = open_form(visit, action, entered)
        return _show_form(form, entered, back, of_error(error, form.fields, entered), 400)
    except Exception as error:
        # The form comes back with its request_id, so that sending it again after an outage is safe.
        refusal = as_refusal(error)
        if isinstance(refusal, IdempotencyConflict):
            refusal = IdempotencyConflict("This form was carried out already, with other values. Open a new one.")
        form = open_form(visit, action, entered)
        if isinstance(refusal, VersionConflict) and action.edits and form.subject:
            conflict = edits.merge(visit, action, form.fields, form.subject.record, entered)
            return _show_form(replace(form, conflict=conflict), conflict.entered, back, [], refusal.status)
        return _show_form(form, entered, back, of_refusal(refusal, form.fields, visit), refusal.status)
    return RedirectResponse(notice.next_url, 303)


def _remark(visit: Visit, action: Action, entered: Entries) -> str:
    """One that is still to be acknowledged. The tick holds its words, so it is void once the figures change."""
    if action.remark is None:
        return ""
    form = open_form(visit, action, entered)
    try:
        remark = action.remark(entries.read(form.fields, entered, visit), form.subject.record if form.subject else None)
    except ValidationError:  # the operation refuses these values too, and says why
        return ""
    return "" if [remark] == entered.get("acknowledged") else remark


def _screen(visit: Visit, module: str, verb: str) -> Screen:
    screen = SCREENS.get(f"{module}/{verb}")
    if screen is None:
        raise NotFound("There is no such page.")
    visit.operation(screen.name).require(visit.call.admin)
    return screen


def _show_page(visit: Visit, page: Page) -> Response:
    entered = {name: [text] for name, text in page.starts_with.items()} | visit.query
    filters = panels.filters_of(visit, page)
    panel, problems, status = Panel(page, entered, {}, None), list[Problem](), 200
    waits_for_input = any(field.required and field.name not in entered for field in filters)
    try:
        panel = panel if waits_for_input else panels.load(visit, page, entered)
    except ValidationError as error:
        problems, status = of_error(error, filters, entered), 400
    except Refusal as refusal:
        # A tab whose thing does not exist yet, such as the import, is merely empty.
        is_empty_tab = refusal.status == NotFound.status and page.name in menu.TABS and not visit.query
        if isinstance(refusal, Unauthenticated) or not (page.is_list or is_empty_tab):
            raise
        problems, status = ([], 200) if is_empty_tab else (of_refusal(refusal, filters, visit), refusal.status)
    if isinstance(panel.reply, Response):
        return panel.reply
    return render_page(
        visit,
        "page.html",
        page.name,
        status,
        panel=panel,
        parts=panels.load_parts(visit, page.parts, panel.known) if panel.reply else [],
        filters=filters if page.is_list or waits_for_input or problems else [],
        entered=entries.write(filters, {}, visit) | entered,
        waits_for_input=waits_for_input,
        problems=problems,
    )


def _show_form(
    form: ActionForm, entered: Entries, back: str, problems: list[Problem], status: int, remark: str = ""
) -> Response:
    action = form.action
    return render_page(
        form.visit,
        action.template or "action.html",
        action.subject or action.name,
        status,
        form=form,
        entered=entered,
        back=back,
        remark=remark,
        problems=problems,
    )


def _way_back(action: Action, entered: Entries) -> str:
    section = menu.section_of(action.name)
    return links.own_url(entered.get("back", [""])[0], links.url(section.tabs[0] if section else ""))
