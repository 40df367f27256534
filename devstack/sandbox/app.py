from importlib.resources import files

from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from jinja2 import Template
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from api.errors import handle_error
from devstack.sandbox.clock import advance_clock
from devstack.sandbox.half import Behaviour
from devstack.sandbox.providers import HALVES
from lumbung.errors import Refusal
from lumbung.records import Input, Record, UnixTime
from lumbung.runtime import Runtime

ADVANCE_SECONDS_MAX = 20 * 366 * 86_400
_PAGE: Template = Template((files("devstack.sandbox") / "page.html").read_text(), autoescape=True)


class Advance(Input):
    seconds: int = Field(ge=0, le=ADVANCE_SECONDS_MAX)


class BusinessTime(Record):
    now: UnixTime


def create_sandbox(runtime: Runtime) -> FastAPI:
    sandbox = FastAPI(title="Lumbung sandbox", redoc_url=None, exception_handlers={Refusal: handle_error})
    behaviour = Behaviour()
    halves = sandbox.state.halves = {half_type: half_type(runtime, behaviour) for half_type in HALVES}

    @sandbox.get("/", response_class=HTMLResponse)
    def page() -> str:
        sections = [half.page_section() for half in halves.values()]
        return _PAGE.render(now=runtime.clock.describe(runtime.clock.now()), behaviour=behaviour, sections=sections)

    @sandbox.get("/healthz")
    async def alive() -> dict[str, str]:
        return {"status": "OK"}

    @sandbox.post("/behaviour")
    async def set_behaviour(change: Behaviour) -> Behaviour:
        for name in change.model_fields_set:
            setattr(behaviour, name, getattr(change, name))
        return behaviour

    @sandbox.post("/clock/advance")
    async def advance(body: Advance) -> BusinessTime:
        await advance_clock(runtime, body.seconds)
        return BusinessTime(now=await run_in_threadpool(runtime.clock.now))

    for half in halves.values():
        sandbox.include_router(half.router)
    return sandbox
