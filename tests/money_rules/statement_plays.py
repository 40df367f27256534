from tests.money_rules.plays import cash_out, fund, play
from tests.support.people import new_key


@play("admin/statement/resolve", "admin/statement/pair", "admin/statement/unpair")
def reconcile_a_made_up_statement(world):
    fund(world, "BANK", 700)
    with world.step("a statement with a made-up line is uploaded", commits="order"):
        content = f"date,reference,amount\n{world.clock.today()},{new_key()},+50000000\n".encode()
        reply = world.admins[0].request("POST", "/files/statement", content=content, params={"account": "BANK"})
    line = {"statement_id": reply.json()["statement_id"], "file_row": 2}
    differences = world.read_as_staff("statement/differences", statement_id=line["statement_id"])["items"]
    for ours in [each for difference in differences for each in difference["candidates"]][:1]:
        world.staff("statement/pair", entry_ids=[ours["entry_id"]], **line)
        world.staff("statement/unpair", **line)
    asked = world.staff("statement/resolve", request_id=new_key(), remedy="FUNDING", **line)
    for approval_id in asked["approval_ids"] if asked else ():
        with world.step("whoever did not ask approves the line's funding", commits="order"):
            any(world.approve(admin, "treasury/fund", approval_id) for admin in world.admins)
    world.read()
    cash_out(world)
