"""The source stays readable: there is a docstring on every module and every public class."""

import ast

from support import ROOT

MODULES = [
    path for package in ("vln_tta_ros", "sim_bridge") for path in (ROOT / package).rglob("*.py")
]


def test_every_module_and_public_class_has_a_docstring():
    missing = []
    for path in MODULES:
        module = ast.parse(path.read_text())
        classes = [each for each in module.body if isinstance(each, ast.ClassDef)]
        public = [each for each in classes if not each.name.startswith("_")]
        missing += [(path, each) for each in (module, *public) if not ast.get_docstring(each)]
    assert missing == []
