from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from api.bodies import UPLOAD_BYTES_MAX
from api.catalog import SCREENS
from api.console import charts, display, entries, exports, links, menu, panels, styles
from api.console.notices import take_notice
from api.console.visits import Visit
from api.errors import as_refusal
from api.screens import words
from lumbung.dramas.videos.schemas import VIDEO_BYTES_MAX, VIDEO_EXTENSIONS

_TEMPLATES = Environment(
    loader=PackageLoader("api.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(charts=charts, export_url=exports.url_of)
_TEMPLATES.globals.update(
    display=display, styles=styles, words=words, links=links, url=links.url, screens=SCREENS, zip=zip
)
_TEMPLATES.globals.update(
    blank_entries=entries.write, lines_of=entries.lines_of, columns_of=panels.columns_of, tabs_of_menu=menu.TABS
)
_TEMPLATES.globals.update(
    upload_bytes_max=UPLOAD_BYTES_MAX, video_bytes_max=VIDEO_BYTES_MAX, video_extensions=VIDEO_EXTENSIONS
)


def render(template: str, status: int = 200, /, **context: object) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(context), status)


def outage_page(error: Exception) -> HTMLResponse:
    refusal = as_refusal(error)
    return render("outage.html", refusal.status, refusal=refusal)


def render_page(visit: Visit, template: str, place: str, status: int = 200, /, **context: object) -> HTMLResponse:
    """Within the menu, which marks the section that holds the screen named `place`."""
    is_refresh = "hx-request" in visit.call.request.headers
    notice = None if is_refresh else take_notice(visit.call)
    return render(
        template, status, visit=visit, menu=menu.MENU, section=menu.section_of(place), notice=notice, **context
    )
