"""Stands in for `ros2 launch`, which the ROS wheels lack: xml_launch.py FILE [NAME:=VALUE ...]

It starts the same processes with the same parameters. It knows only the XML that this package's
launch files use, and fails on any other, so that nothing is left out unnoticed. It never respawns.
"""

import json
import os
import re
import subprocess
import sys
import time
import uuid
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree import ElementTree

from ament_index_python import get_package_prefix, get_package_share_directory

_SHUT_DOWN_ON_EXIT = "shut_down_on_exit.launch.py"
_ATTRIBUTES = {
    "arg": {"name", "default", "description"},
    "let": {"name", "value"},
    "include": {"file"},
    "group": set(),
    "push-ros-namespace": {"namespace"},
    "set_parameter": {"name", "value"},
    "set_parameters_from_file": {"filename"},
    "node": {"pkg", "exec", "output", "respawn", "respawn_delay"},
    "param": {"name", "value", "type"},
    "executable": {"name", "cmd", "output"},
}
_CONDITIONS = {"if": True, "unless": False}
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
# An escaped character, the start of a substitution, or any other character.
_TOKEN = re.compile(r"\\.|\$\(|.", re.DOTALL)


@dataclass
class Scope:
    """What a launch file has set so far. A group works on a copy."""

    variables: dict[str, str]
    namespace: str = ""
    parameters: list[str] = field(default_factory=list)


def executable_of(name, package):
    """Return the path of a package's installed program."""
    return f"{get_package_prefix(package)}/lib/{package}/{name}"


class Text:
    """An attribute's text, whose `$(...)` substitutions are made as it is read."""

    def __init__(self, text, variables):
        self._tokens = _TOKEN.findall(text)[::-1]
        self._variables = variables

    def whole(self):
        """Return all of it."""
        return self._until("")

    def words(self):
        """Return it as a command line. A space within a substituted value splits nothing."""
        words = []
        while self._skip_spaces():
            words.append(self._until(" "))
        return words

    def _skip_spaces(self):
        while self._tokens and self._tokens[-1] == " ":
            self._tokens.pop()
        return bool(self._tokens)

    def _until(self, ends):
        text = ""
        while self._tokens and self._tokens[-1] not in ends:
            token = self._tokens.pop()
            text += self._substitution() if token == "$(" else token[-1]
        return text

    def _substitution(self):
        words = []
        while self._skip_spaces() and self._tokens[-1] != ")":
            if self._tokens[-1] in "'\"":
                words.append(self._until(self._tokens.pop()))
                self._tokens.pop()
            else:
                words.append(self._until(" )"))
        self._tokens.pop()
        substitutions = {
            "var": self._variables.__getitem__,
            "eval": lambda expression: str(eval(expression, {})),
            "anon": lambda name: f"{name}_{uuid.uuid4().hex}",
            "find-pkg-share": get_package_share_directory,
            "exec-in-pkg": executable_of,
        }
        return substitutions[words[0]](*words[1:])


class Description:
    """The commands that a launch file starts, and whether the exit of one ends the others."""

    def __init__(self, path, arguments):
        self.commands = []
        self.ends_with_first_exit = False
        self._read_file(Path(path), Scope(dict(arguments)))

    def _read_file(self, path, scope):
        if path.name == _SHUT_DOWN_ON_EXIT:
            assert path.exists(), path
            self.ends_with_first_exit = True
        else:
            self._read_children(ElementTree.parse(path).getroot(), scope)

    def _read_children(self, parent, scope):
        for element in parent:
            unknown = set(element.attrib) - _ATTRIBUTES[element.tag] - set(_CONDITIONS)
            assert not unknown, f"<{element.tag}> has attributes that are not known here: {unknown}"
            if _applies(element, scope):
                self._read(element, scope)

    def _read(self, element, scope):
        def value(name):
            return Text(element.attrib[name], scope.variables).whole()

        match element.tag:
            case "arg":
                if value("name") not in scope.variables:
                    scope.variables[value("name")] = value("default")
            case "let":
                scope.variables[value("name")] = value("value")
            case "include":
                assert not len(element), "The arguments of an <include> are not known here."
                self._read_file(Path(value("file")), scope)
            case "group":
                self._read_children(element, _copy(scope))
            case "push-ros-namespace":
                pushed = value("namespace")
                above = "" if pushed.startswith("/") else scope.namespace
                scope.namespace = f"{above}/{pushed.strip('/')}".rstrip("/")
            case "set_parameter" | "param":
                is_text = element.get("type") == "str"
                text = json.dumps(value("value")) if is_text else value("value")
                scope.parameters += ["-p", f"{value('name')}:={text}"]
            case "set_parameters_from_file":
                scope.parameters += ["--params-file", value("filename")]
            case "node":
                own = _copy(scope)
                self._read_children(element, own)
                program = executable_of(value("exec"), value("pkg"))
                namespace = ["-r", f"__ns:={own.namespace}"] if own.namespace else []
                self.commands.append([program, "--ros-args", *namespace, *own.parameters])
            case "executable":
                self.commands.append(Text(element.attrib["cmd"], scope.variables).words())


def _copy(scope):
    return replace(scope, variables=dict(scope.variables), parameters=list(scope.parameters))


def _applies(element, scope):
    return all(
        _TRUTHS[Text(element.attrib[name], scope.variables).whole().lower()] == wanted
        for name, wanted in _CONDITIONS.items()
        if name in element.attrib
    )


def run(description):
    """Start the commands, and report each one's end in the words of `ros2 launch`."""
    running = [subprocess.Popen(command) for command in description.commands]
    is_shutting_down = False
    while running:
        time.sleep(0.1)
        ended = [process for process in running if process.poll() is not None]
        for process in ended:
            running.remove(process)
            how = "has died" if process.returncode else "has finished cleanly"
            print(f"[{os.path.basename(process.args[0])}]: process {how}", flush=True)
        if ended and description.ends_with_first_exit and not is_shutting_down:
            is_shutting_down = True
            for process in running:
                process.terminate()


if __name__ == "__main__":
    run(Description(sys.argv[1], (word.split(":=", 1) for word in sys.argv[2:])))
