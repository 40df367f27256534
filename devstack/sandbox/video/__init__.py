"""Alibaba Cloud's VOD, with its storage and CDN, and GhostCut."""
