"""Telling what a typed request asks for. It needs no network and no robot."""
