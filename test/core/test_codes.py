"""The messages' constants are the one list of result codes."""

import re

import pytest

from support import ROOT
from vln_tta_ros.core.codes import Code


def constants(path):
    found = re.findall(r"^uint16 (\w+)=(\d+)", (ROOT / path).read_text(), re.M)
    return {name: int(number) for name, number in found}


def test_a_reply_has_every_code():
    assert constants("msg/Reply.msg") == {code.name: code.value for code in Code}


@pytest.mark.parametrize("path", ["msg/PilotStatus.msg", "action/FollowInstruction.action"])
def test_other_messages_agree_with_it(path):
    assert constants(path) and constants(path).items() <= constants("msg/Reply.msg").items()
