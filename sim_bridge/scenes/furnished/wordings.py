"""Other words for the things and rooms of a furnished house. They are model-labelled."""

from collections.abc import Sequence

_RARER = {
    "armchair": "easy chair",
    "coffee table": "low table",
    "kitchen": "kitchenette",
    "kitchen sink": "sink unit",
    "microwave": "microwave oven",
    "bedroom": "sleeping room",
    "bed": "double bed",
    "wardrobe": "closet",
    "bathroom": "washroom",
    "toilet": "lavatory",
    "washbasin": "hand basin",
    "washing machine": "clothes washer",
    "office chair": "swivel chair",
    "dining room": "dining area",
    "dining table": "dinner table",
    "piano": "upright piano",
    "fireplace": "hearth",
    "guitar": "acoustic guitar",
    "fire extinguisher": "extinguisher",
    "suitcase": "luggage",
    "ladder": "stepladder",
    "teddy bear": "stuffed toy",
    "cardboard boxes": "cartons",
    "clock": "wall clock",
    "painting": "framed picture",
    "treadmill": "running machine",
    "aquarium": "fish tank",
    "staircase": "stairs",
    "vending machine": "snack machine",
    "pool table": "billiard table",
    "printer": "photocopier",
}


def other_name(name: str, names: Sequence[str]) -> str:
    """Return another of a kind's names, or a rarer word if it has only one."""
    return next((each for each in names if each != name), None) or _RARER[name]
