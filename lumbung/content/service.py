"""What the app shows around its features: pages, pop-ups, announcements and top-up packs, per language."""

from collections.abc import Sequence
from typing import Annotated, Self, TypeVar

from pydantic import ConfigDict, Field, StringConstraints, ValidationInfo, field_validator, model_validator
from sqlalchemy import Connection

from lumbung.core.errors import InvalidRequest
from lumbung.core.languages import Language
from lumbung.core.meanings import Format, Unit
from lumbung.core.records import Input, Name, Record, UnixTime
from lumbung.core.runtime import Runtime
from lumbung.core.settings.schemas import Setting

WebAddress = Annotated[str, StringConstraints(max_length=2000, pattern=r"^https://\S+$"), Format.URL]
Body = Annotated[str, StringConstraints(max_length=50_000), Format.LONG_TEXT]


class Piece(Input):
    language: Language
    title: Name


class ContentPage(Piece):
    slug: Annotated[str, StringConstraints(pattern=r"^[a-z0-9-]{1,50}$")]
    body: Body


class Notice(Piece):
    body: Body = ""
    image_url: WebAddress | None = None
    link_url: WebAddress | None = None
    starts_at: UnixTime | None = None
    ends_at: UnixTime | None = None


class TopupPack(Input):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    language: Language
    amount_idr: Annotated[int, Unit.RUPIAH] = Field(strict=True, ge=1000, le=10**9)
    title: str = Field("", validate_default=True, description="Computed from the amount. Any other text is ignored.")

    @field_validator("title")
    @classmethod
    def _from_the_amount(cls, _typed: str, info: ValidationInfo) -> str:
        """Staff's own words could promise a bonus, or that a top-up unlocks something."""
        label = f"Rp {info.data.get('amount_idr', 0):,}"
        return label.replace(",", ".") if info.data.get("language", "").partition("-")[0] == "id" else label


class ContentSettings(Setting):
    """Pages, pop-ups, announcements and top-up packs. Anyone can read them."""

    key = "content"
    needs_approval = True

    default_language: Language = Field("id", description="Shown where the reader's language has nothing.")
    pages: list[ContentPage] = Field(default_factory=list)
    popups: list[Notice] = Field(default_factory=list)
    announcements: list[Notice] = Field(default_factory=list)
    topup_packs: list[TopupPack] = Field(default_factory=list)

    @model_validator(mode="after")
    def _pages_are_distinct(self) -> Self:
        if len({(page.slug, page.language) for page in self.pages}) < len(self.pages):
            raise ValueError("two pages have the same slug and language")
        return self

    def check_change(self, conn: Connection, old: Self) -> None:
        for name in ("popups", "announcements"):
            for place, new in enumerate(getattr(self, name)):
                if new.starts_at and new.ends_at and new.ends_at <= new.starts_at and new not in getattr(old, name):
                    raise InvalidRequest(
                        f'"{new.title}" must end after it starts.', field=f"value.{name}.{place}.ends_at"
                    )


class AppContent(Record):
    pages: list[ContentPage]
    popups: list[Notice]
    announcements: list[Notice]
    topup_packs: list[TopupPack]


P = TypeVar("P", bound=Piece | TopupPack)


def content_for(runtime: Runtime, language: str | None) -> AppContent:
    content, now = runtime.settings.get(ContentSettings), runtime.clock.now()
    preferred = [language, (language or "").partition("-")[0], content.default_language]

    def translated(pieces: Sequence[P]) -> list[P]:
        return next(filter(None, ([piece for piece in pieces if piece.language == one] for one in preferred)), [])

    def showing(notices: Sequence[Notice]) -> list[Notice]:
        return translated([n for n in notices if (n.starts_at or now) <= now and (not n.ends_at or now < n.ends_at)])

    slugs = dict.fromkeys(page.slug for page in content.pages)
    return AppContent(
        pages=[page for slug in slugs for page in translated([page for page in content.pages if page.slug == slug])],
        popups=showing(content.popups),
        announcements=showing(content.announcements),
        topup_packs=translated(content.topup_packs),
    )
