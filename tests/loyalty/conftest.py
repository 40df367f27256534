import pytest


@pytest.fixture
def make_resource(admin):
    def make(resource_type="BADGE", name="Item", **fields):
        fields |= {"type": resource_type, "name": name, "image_url": "https://images.example/item.png"}
        return admin.ok("/v1/admin/resource/create", **fields)["resource_id"]

    return make


@pytest.fixture
def make_group(admin):
    def make(*resource_ids, days=None):
        items = [{"resource_id": resource_id, "days": days} for resource_id in resource_ids]
        return admin.ok("/v1/admin/resource-group/create", name="Group", items=items)["group_id"]

    return make


@pytest.fixture
def activate(admin):
    def switch_on(resource_id):
        fields = {"name": "Item", "image_url": "https://images.example/item.png", "active": True}
        admin.ok("/v1/admin/resource/update", resource_id=resource_id, **fields)

    return switch_on


@pytest.fixture
def transact(runtime):
    """Calls a service in a transaction of its own."""

    def call(function, *arguments):
        with runtime.engine.begin() as conn:
            return function(conn, runtime.clock, *arguments)

    return call
