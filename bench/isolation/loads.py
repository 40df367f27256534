"""Each load runs for about `seconds`, and returns the replies that it got itself. A burst repeats until then."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Iterable
from contextlib import ExitStack, suppress
from itertools import cycle
from typing import NamedTuple

import psutil

from api.bodies import UPLOAD_BYTES_MAX
from bench.http_load import signed_request
from bench.isolation.client import Client, Reply, during, from_own_address, paced, plain_request
from bench.isolation.scene import EXPORTING_USER, LOCKED_USER, METRICS_TOKEN, PASSWORD, Scene
from lumbung.core import db

BALANCES = "/v1/asset/balances"


class Load(NamedTuple):
    run: Callable[..., Awaitable[list[Reply]]]
    seconds: float
    statuses: set[int]  # any other means that the load is not what it claims to be, or that the product is at fault


async def _locked(
    scene: Scene, client: Client, seconds: float, rate: int, pairs: Iterable[tuple[int, int]]
) -> list[Reply]:
    parties = cycle(pairs)

    def transfer() -> Awaitable[Reply]:
        sender, receiver = next(parties)
        fields = {"request_id": secrets.token_hex(16), "to_user_id": receiver, "amount": "1"}
        return client.send(signed_request("/v1/asset/transfer", scene.tokens[sender], **fields))

    with scene.runtime.engine.begin() as conn:
        db.execute(conn, "SELECT FROM user_assets WHERE user_id = %(id)s FOR UPDATE", id=LOCKED_USER)
        return await paced(transfer, rate, during(seconds))


async def locked_wallet(scene: Scene, client: Client, seconds: float) -> list[Reply]:
    return await _locked(scene, client, seconds, 2, [(LOCKED_USER, 1), (2, LOCKED_USER)])


async def locked_popular_wallet(scene: Scene, client: Client, seconds: float) -> list[Reply]:
    return await _locked(scene, client, seconds, 30, [(sender, LOCKED_USER) for sender in range(1, 1000)])


async def stalled_provider(scene: Scene, client: Client, seconds: float) -> list[Reply]:
    with scene.runtime.engine.begin() as conn:  # intake is open only while the provider has lately confirmed the cash
        db.execute(conn, "INSERT INTO cash_readings VALUES (now(), now(), 1e15, 0, 0, NULL, 0, 0, 0)")
    tokens = cycle(scene.tokens[user_id] for user_id in range(1, 1000))

    def top_up() -> Awaitable[Reply]:
        fields = {"request_id": secrets.token_hex(16), "amount_idr": 50_000}
        return client.send(signed_request("/v1/asset/topup", next(tokens), **fields))

    return await paced(top_up, 6, during(seconds))


async def _bursts(client: Client, seconds: float, burst: Callable[[], Iterable[bytes]]) -> list[Reply]:
    goes_on, replies = during(seconds), list[Reply]()
    while goes_on():
        replies += await asyncio.gather(*map(client.send, burst()))
    return replies


async def statements(scene: Scene, client: Client, seconds: float) -> list[Reply]:
    token = scene.tokens[EXPORTING_USER]
    return await _bursts(client, seconds, lambda: [signed_request("/v1/asset/statement", token)] * 16)


async def _unfinished(client: Client, seconds: float, tokens: list[str]) -> list[Reply]:
    almost_all = bytes(UPLOAD_BYTES_MAX - 1)
    heads = [
        plain_request(
            "POST", "/files/kyc-photo", *([f"Authorization: Bearer {token}"] if token else []), size=UPLOAD_BYTES_MAX
        )
        for token in tokens
    ]
    replies = asyncio.gather(*(client.send(head, almost_all, reuse=False) for head in heads))
    await asyncio.sleep(seconds)
    return await replies


async def unfinished_uploads(scene: Scene, client: Client, seconds: float) -> list[Reply]:
    return await _unfinished(client, seconds, [""] * 100)


async def unfinished_uploads_signed_in(scene: Scene, client: Client, seconds: float) -> list[Reply]:
    return await _unfinished(client, seconds, [scene.tokens[user_id] for user_id in range(1, 101)])


async def avatars(scene: Scene, client: Client, seconds: float) -> list[Reply]:
    uploads = [
        plain_request("POST", "/files/avatar", f"Authorization: Bearer {scene.tokens[user_id]}", body=scene.avatar)
        for user_id in range(1, 45)
    ]
    return await _bursts(client, seconds, lambda: uploads)


async def sign_ins(scene: Scene, client: Client, seconds: float) -> list[Reply]:
    def sign_in(user_id: int) -> bytes:
        return from_own_address(user_id, signed_request("/v1/user/login", "", target=str(user_id), password=PASSWORD))

    return await _bursts(client, seconds, lambda: map(sign_in, range(1001, 1301)))


async def reads(scene: Scene, client: Client, seconds: float) -> list[Reply]:
    return await _bursts(client, seconds, lambda: (signed_request(BALANCES, scene.tokens[n]) for n in range(1, 2001)))


async def reads_from_many(scene: Scene, client: Client, seconds: float) -> list[Reply]:
    """Nothing tells a bystander's read from these."""

    def read(user_id: int) -> bytes:
        return from_own_address(user_id, signed_request(BALANCES, scene.tokens[user_id]))

    return await _bursts(client, seconds, lambda: map(read, range(1, 2001)))


async def stalled_postgres(scene: Scene, client: Client, seconds: float) -> list[Reply]:
    """Its own replies are those of the probes."""
    bearer = f"Authorization: Bearer {METRICS_TOKEN}"
    probes = cycle(plain_request("GET", path, bearer) for path in ("/healthz", "/readyz", "/metrics"))
    with ExitStack() as resuming:

        def stop(process: psutil.Process) -> None:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
                resuming.callback(process.resume)

        stop(scene.postgres)
        for backend in scene.postgres.children():
            stop(backend)
        return await paced(lambda: client.send(next(probes)), 3, during(seconds))


LOADS = {
    "locked_wallet": Load(locked_wallet, 40, {503}),
    "locked_popular_wallet": Load(locked_popular_wallet, 8, {503}),
    "stalled_provider": Load(stalled_provider, 12, {503}),
    "statements": Load(statements, 8, {200, 503}),
    "unfinished_uploads": Load(unfinished_uploads, 5, {401}),
    "unfinished_uploads_signed_in": Load(unfinished_uploads_signed_in, 5, {503}),
    "avatars": Load(avatars, 5, {200, 503}),
    "sign_ins": Load(sign_ins, 8, {200, 503}),
    "reads": Load(reads, 5, {200, 503}),
    "reads_from_many": Load(reads_from_many, 5, {200, 503}),
    "stalled_postgres": Load(stalled_postgres, 35, {200, 503}),
}
