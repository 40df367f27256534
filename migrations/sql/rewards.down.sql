DROP TABLE rewards, inventory, resource_group_items, resource_groups, resources, point_entries, point_balances, partners;
