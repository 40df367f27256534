"""The sample's gifts, level rules and tiers."""

from decimal import Decimal
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from lumbung.core import db
from lumbung.core.clock import Clock
from lumbung.loyalty.ladders import TRACKS, Ladder
from lumbung.loyalty.levels import rules, tiers
from lumbung.loyalty.levels.rules import Rule, RulesEdit
from lumbung.loyalty.levels.tiers import NewTier
from lumbung.loyalty.partners import service as partners
from lumbung.loyalty.partners.schemas import NewPartner
from lumbung.loyalty.rewards import groups, resources
from lumbung.loyalty.rewards.groups import ItemFields, NewGroup
from lumbung.loyalty.rewards.resources import NewResource, ResourceType
from lumbung.loyalty.spending import catalogue
from lumbung.loyalty.spending.catalogue import NewGift
from lumbung.staff import admins
from lumbung.staff.admins import Admin

GIFT_PRICES = {"Jasmine": 1, "Iced tea": 5, "Kite": 25, "Gamelan": 200}
TIER_LEVELS = {"Bronze": (1, 10), "Silver": (11, 20), "Gold": (21, 30)}
HOUR_THRESHOLDS = (6, 18, 36, 72, 144)


def stock(database_url: str, username: str) -> None:
    """One transaction, so an interrupted run leaves nothing and a repeat finds it all."""
    engine, clock = db.open_engine(database_url, 1), Clock(ZoneInfo("UTC"))
    try:
        with engine.begin() as conn:
            if not catalogue.on_sale(conn, clock):
                admin_id = db.scalar(conn, "SELECT id FROM admins WHERE username = %(name)s", name=username)
                _stock(conn, clock, admins.get_active_admin(conn, admin_id))
    finally:
        engine.dispose()


def _stock(conn: Connection, clock: Clock, admin: Admin) -> None:
    def resource(name: str, resource_type: ResourceType) -> int:
        return resources.create(conn, clock, admin, NewResource(name=name, type=resource_type)).resource_id

    for name, price in GIFT_PRICES.items():
        catalogue.create(conn, clock, admin, NewGift(name=name, price=Decimal(price), receiver_share=Decimal("0.7")))
    partners.create(conn, clock, admin, NewPartner(name="Sample game", awarder=False, game=True))

    bubble = ItemFields(resource_id=resource("Batik bubble", ResourceType.CHAT_BUBBLE), days=7)
    week_of_bubbles = groups.create(conn, clock, admin, NewGroup(name="A week of batik", items=[bubble])).group_id
    levels = [
        Rule(level=level, threshold=Decimal(level**2), group_id=None if level % 5 else week_of_bubbles)
        for level in range(1, 31)
    ]
    for track in TRACKS:
        rules.save(conn, clock, admin, RulesEdit(ladder=track, version=0, levels=levels))
        for name, (min_level, max_level) in TIER_LEVELS.items():
            tier = NewTier(
                track=track,
                name=name,
                min_level=min_level,
                max_level=max_level,
                frame_id=resource(f"{name} {track.lower()} frame", ResourceType.AVATAR_FRAME),
                badge_id=resource(f"{name} {track.lower()} badge", ResourceType.BADGE),
            )
            tiers.create(conn, clock, admin, tier)

    for ladder, points_per_level in ((Ladder.USER_HOURS, 10), (Ladder.ASSET_HOURS, 0)):
        levels = [
            Rule(level=level, threshold=Decimal(hours), points=level * points_per_level)
            for level, hours in enumerate(HOUR_THRESHOLDS, 1)
        ]
        rules.save(conn, clock, admin, RulesEdit(ladder=ladder, version=0, levels=levels))
