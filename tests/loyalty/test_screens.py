def test_staff_edit_tracks_and_tiers_in_the_console(admin, visitor, make_resource):
    staff, frame = visitor(admin), make_resource("AVATAR_FRAME", "Rattan")

    def send(name, changes, **about):
        return staff.send_form(name, staff.open(name, **about).forms[name] | changes)

    send("track/update", {"name": "Sultan", "on_profile": "Yes", "color": "#C8102E"}, track="WEALTH")
    track = admin.ok("/v1/admin/track/detail", track="WEALTH")
    assert (track["name"], track["active"], track["on_profile"], track["sort_weight"]) == ("Sultan", False, True, 30)

    plain = {"name": "Plain", "min_level": "1", "max_level": "2", "active": "Yes"}
    send("tier/create", plain | {"track": "GAME"})
    send("tier/update", plain | {"frame_id": str(frame)}, tier_id=1)
    assert "Rattan" in staff.open("tier/list").html
    admin.ok("/v1/admin/resource/update", resource_id=frame, name="Rattan", active=False)
    assert "is not active" in send("tier/update", plain | {"frame_id": str(frame)}, tier_id=1).text
    send("tier/update", plain, tier_id=1)
    tier = admin.ok("/v1/admin/tier/detail", tier_id=1)
    assert (tier["frame_id"], tier["badge_id"], tier["active"]) == (0, 0, True)
