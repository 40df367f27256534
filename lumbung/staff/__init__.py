"""Admins: what they may do, whom they may see, what they did, and what needs a second one."""
