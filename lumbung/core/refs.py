"""Keys that say what they name: `refs.User[Id]` in a request, `refs.User[int]` in a reply."""

from typing import Annotated, TypeVar

from lumbung.core.meanings import Format, Refers

Key = TypeVar("Key")

Serial = Annotated[Key, Format.SERIAL]
Subject = Annotated[Key, Format.SUBJECT]
LedgerReference = Annotated[Key, Format.LEDGER_REFERENCE]
Channel = Annotated[Key, Format.CHANNEL]

User = Annotated[Key, Refers("user")]
Admin = Annotated[Key, Refers("admin")]
Role = Annotated[Key, Refers("role")]
Approval = Annotated[Key, Refers("approval")]
Entry = Annotated[Key, Refers("entry")]
Operation = Annotated[Key, Refers("operation")]
Webhook = Annotated[Key, Refers("webhook")]
Vault = Annotated[Key, Refers("vault")]
Holding = Annotated[Key, Refers("holding")]
Product = Annotated[Key, Refers("product")]
Resource = Annotated[Key, Refers("resource")]
Badge = Annotated[Key, Refers("badge")]
Frame = Annotated[Key, Refers("frame")]
RewardGroup = Annotated[Key, Refers("reward_group")]
Reward = Annotated[Key, Refers("reward")]
Tier = Annotated[Key, Refers("tier")]
Season = Annotated[Key, Refers("season")]
Drama = Annotated[Key, Refers("drama")]
DramaGroup = Annotated[Key, Refers("drama_group")]
Episode = Annotated[Key, Refers("episode")]
Video = Annotated[Key, Refers("video")]
Word = Annotated[Key, Refers("word")]
