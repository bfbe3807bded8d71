"""Limits on the size of inputs. Each is far above real use, and is checked before any work."""

from vln_tta_ros.core.errors import InputError

PIXELS = 16384 * 8192
CHARACTERS = 100_000
CANDIDATES = 256
OBJECTS = 1000
FILE_BYTES = 10**9
MAP_CELLS = 10**8
FLOOR_SQUARE_METRES = 70_000  # a place covers up to 3.5, so more would pass PLACES
ARCHIVE_BYTES = 4 * 10**9
PLACES = 20_000
NAMES = 2000
NAME_CHARACTERS = 80
PICTURES = 5000
PHRASES = 5000
PHRASE_CHARACTERS = 300
CONSOLE_CHARACTERS = 2000
CONSOLE_BYTES = 65_536
CONSOLE_COMMANDS = 40
CONSOLE_PAGES = 20
CONSOLE_BROWSERS = 200


def check(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise InputError(f"There are {count:,} {what}, and the limit is {limit:,}. {remedy}")


def check_instruction(text: str) -> None:
    if not text.strip():
        raise InputError("The instruction is empty. Say where to go.")
    check(len(text), CHARACTERS, "characters in the instruction", "Shorten it.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError("The instruction is not UTF-8. Check the terminal's encoding.") from error
