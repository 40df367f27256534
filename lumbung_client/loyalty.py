"""VIP tiers, levels, points, rewards, gifts received and games."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import Literal

from lumbung_client.paging import PagingTransport
from lumbung_client.replies import Items, Reply
from lumbung_client.transport import Money, Otp, decimal_text


class Vip(Reply):
    tier: int
    highest_tier: int
    active_value: Decimal
    next_threshold: Decimal | None


class TierChange(Reply):
    from_tier: int
    to_tier: int
    at: datetime


class ValueChange(Reply):
    holding_id: int
    cause: str
    delta: Decimal
    at: datetime


class Resource(Reply):
    resource_id: int
    name: str
    image_url: str | None


class TrackDisplay(Reply):
    track: str
    name: str
    description: str | None
    icon_url: str | None
    color: str | None


class Track(TrackDisplay):
    level: int
    level_name: str | None
    tier_id: int | None
    tier: str | None
    frame: Resource | None
    badge: Resource | None


class OwnTrack(Track):
    total: Decimal
    current_threshold: Decimal | None
    next_threshold: Decimal | None


class Level(Reply):
    level: int
    name: str | None
    threshold: Decimal


class Tier(Reply):
    tier_id: int
    name: str
    min_level: int
    max_level: int


class TrackRules(TrackDisplay):
    levels: list[Level]
    tiers: list[Tier]


class LevelChange(Reply):
    ladder: str
    scope: str
    from_level: int
    to_level: int
    created_at: datetime


class StarHours(Reply):
    star_id: str
    hours: Decimal
    level: int


class AssetHours(Reply):
    asset_id: str
    season_hours: Decimal
    lifetime_hours: Decimal
    level: int
    level_follows_season: bool


class Exhibition(Reply):
    star_id: str
    asset_id: str
    hours: Decimal
    recorded_at: datetime


class ExhibitionRules(Reply):
    user_levels: list[Level]
    asset_levels: list[Level]


class Points(Reply):
    balance: int


class PointEntry(Reply):
    id: int
    delta: int
    reason: str
    created_at: datetime


class PointLog(Items[PointEntry]):
    has_more: bool


class _WrappedLog(Reply):
    data: PointLog


class Reward(Reply):
    reward_id: int
    source: str
    scope: str
    milestone: int
    status: str
    points: int
    earned_at: datetime


class InventoryItem(Reply):
    item_id: int
    type: str
    name: str
    expires_at: datetime | None


class SentGift(Reply):
    name: str
    sender_id: int
    receiver_id: int
    quantity: int
    paid: Decimal
    received: Decimal
    created_at: datetime


class Game(Reply):
    game: str


class GameSpent(Reply):
    spend_id: int
    available: Decimal


class GameSpend(Game):
    spend_id: int
    currency: str
    amount: Decimal
    refunded: bool
    created_at: datetime


class LoyaltyCalls(PagingTransport):
    def vip(self) -> Vip:
        return self.read("/v1/vip/overview", Vip)

    def vip_changes(self) -> Iterator[TierChange]:
        return self.pages("/v1/vip/changes", TierChange)

    def vip_value_log(self) -> Iterator[ValueChange]:
        return self.pages("/v1/vip/value-log", ValueChange)

    def tracks(self) -> list[OwnTrack]:
        return self.read("/v1/growth/overview", Items[OwnTrack]).items

    def tracks_of(self, user_id: int) -> list[Track]:
        return self.read("/v1/growth/profile", Items[Track], user_id=user_id).items

    def track_rules(self, track: str) -> TrackRules:
        return self.read("/v1/growth/rules", TrackRules, track=track)

    def level_changes(self, track: str | None = None) -> Iterator[LevelChange]:
        return self.pages("/v1/growth/history", LevelChange, track=track)

    def star_hours(self) -> Iterator[StarHours]:
        return self.pages("/v1/exhibition/stars", StarHours)

    def asset_hours(self, asset_id: str) -> AssetHours:
        return self.read("/v1/exhibition/asset", AssetHours, asset_id=asset_id)

    def exhibitions(self) -> Iterator[Exhibition]:
        return self.pages("/v1/exhibition/list", Exhibition)

    def exhibition_level_changes(self) -> Iterator[LevelChange]:
        return self.pages("/v1/exhibition/level-history", LevelChange)

    def exhibition_rules(self) -> ExhibitionRules:
        return self.read("/v1/exhibition/rules", ExhibitionRules)

    def points(self) -> int:
        return self.read("/v1/points/balance", Points).balance

    def points_log(self, **query: str | int) -> PointLog:
        """Newest first. It takes `limit`, `before_id` and `reason`."""
        return self.get("/auth/me/moemoepoint/log", _WrappedLog, **query).data

    def rewards(
        self,
        source: str | None = None,
        *,
        track: str | None = None,
        level: int | None = None,
        tier_id: int | None = None,
    ) -> Iterator[Reward]:
        return self.pages("/v1/reward/list", Reward, source=source, track=track, level=level, tier_id=tier_id)

    def inventory(self, **filters: object) -> Iterator[InventoryItem]:
        """The filters are `type` and `include_expired`."""
        return self.pages("/v1/reward/inventory", InventoryItem, **filters)

    def gifts_sent(self) -> Iterator[SentGift]:
        return self.pages("/v1/gift/sent", SentGift)

    def gifts_received(self) -> Iterator[SentGift]:
        return self.pages("/v1/gift/received", SentGift)

    def games(self) -> list[str]:
        return [each.game for each in self.read("/v1/game/list", Items[Game]).items]

    def spend_in_game(
        self,
        game: str,
        amount: Money,
        *,
        currency: Literal["COIN", "CONSUME"] = "COIN",
        ref: str | None = None,
        otp: Otp | None = None,
        request_id: str | None = None,
    ) -> GameSpent:
        fields = {"game": game, "amount": decimal_text(amount), "currency": currency, "ref": ref, "otp": otp}
        return self.write("/v1/game/spend", GameSpent, request_id=request_id, **fields)

    def game_spends(self) -> Iterator[GameSpend]:
        return self.pages("/v1/game/history", GameSpend)
