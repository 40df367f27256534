from fastapi import APIRouter, Response
from pydantic import ValidationError

from api.console import entries, problems
from api.console.rendering import render
from api.console.visits import OwnForm, SignedIn
from lumbung.savings.products.errors import OrderTooLarge

router = APIRouter()


@router.post("/product/preview")
def preview(visit: SignedIn, form: OwnForm) -> Response:
    """The editor's side panel, asked for as the admin types."""
    fields = visit.operation("product/preview").fields
    values = entries.read(fields, form.entries, visit)
    try:
        return render("preview.html", visit=visit, preview=visit.ask("product/preview", values), problems=[])
    except ValidationError as error:
        found = problems.of_error(error, fields, form.entries)
    except OrderTooLarge as refusal:
        found = problems.of_refusal(refusal, fields, visit)
    return render("preview.html", visit=visit, preview=None, problems=found)
