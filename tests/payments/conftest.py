import pytest


@pytest.fixture
def workflow_of(sql):
    def name(order_no):
        kind = "topup" if order_no.startswith("T") else "withdrawal"
        ((order_id,),) = sql(f"SELECT id FROM {kind}s WHERE order_no = %(order_no)s", order_no=order_no)
        return f"{kind}-{order_id}"

    return name
