"""Tier `anchors`: the whole algorithm, on a scene whose anchors are known."""
