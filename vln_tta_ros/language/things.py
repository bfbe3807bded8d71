"""The rooms and things that are known to stand in buildings.

After "go to", any noun will do. These lists are the evidence where the wording leaves a doubt,
as in a request without a verb.
"""

from vln_tta_ros.language.words import word_set

ROOMS = word_set(
    """
    aisle alcove annex apartment archive atrium attic auditorium backyard balcony bar basement bay
    booth cafe cafeteria canteen cellar chapel clinic closet conservatory corridor courtyard
    cubicle deck den department depot dock dormitory ensuite entrance entry entryway foyer gallery
    garage garden greenhouse gym hall hallway kitchen kitchenette lab laboratory landing laundry
    lavatory library lobby loft loo lounge mezzanine nook nursery office pantry parlor parlour
    passage passageway patio pharmacy porch reception restaurant room salon sauna shed shop spa
    stairwell storage store studio study suite terrace theater theatre toilet veranda vestibule
    walkway ward warehouse wc wing workshop yard
    """
)
OBJECTS = word_set(
    """
    altar aquarium arch archway armchair armoire artwork banister bannister barrel barstool basin
    basket bath bathtub bed bench bicycle bidet bike bin blackboard boiler bookcase bookshelf
    bookshelves box buffet bunk bust cabinet carpet cart chair chaise chandelier charger chest clock
    column computer conveyor cooker cooler copier cot couch counter countertop crate credenza crib
    cupboard curtain cushion desk dishwasher dispenser door doorframe doormat doorway drawer dresser
    drum dryer dumpster dustbin easel elevator escalator extinguisher fan faucet fence fireplace
    forklift fountain freezer fridge furnace gate grill guitar hammock hamper heater hutch island
    jacuzzi kettle kiosk ladder lamp laptop lectern locker loveseat machine mailbox mantel mantle
    mat microwave mirror monitor nightstand ottoman oven painting pallet pedestal pew photocopier
    piano pillar pillow plant planter podium pool portrait poster pot printer projector rack
    radiator railing ramp recliner refrigerator rug scanner sculpture seat sectional server
    settee shelf shelves shower sideboard sink sofa staircase stairs stairway station statue stool
    stove table tapestry telephone television toaster towel trashcan treadmill tree trolley tub tv
    vanity vase wardrobe washbasin washer wastebasket whiteboard window workbench workstation
    """
)
PARTS = word_set(
    """
    area art barrier base beam blanket board book bottle bottom bowl bridge building calendar can
    candle case ceiling center centre clothes corner crisps decoration display divider edge end
    equipment exit flight floor flooring flower foot fork frame furniture glass ground hardwood home
    house intersection junction ledge level lift light line maker marker middle opening pan panel
    partition path pathway phone photo picture platform point post rail register rope row
    scales screen seating section side sidewalk sign space spot stair stall stand step switch
    thermostat threshold tile tins tools top tote unit wall way weights zone
    """
)
"""Things too, but one of these words alone may mean something else."""
QUALITIES = word_set(
    """
    back beige big black blue break brick brown ceramic charging circular closest coat coffee
    common conference copy dark dining double downstairs drinking east emergency family fire first
    fourth front game garbage gold golden grand gray green grey guest high large laser leather
    little living loading long low lower mail main marble master meeting metal narrow nearest north
    orange oval pink plastic potted print purple rear recycling red round rubbish second service
    short silver sitting sliding small south spare spiral square staff steel stone striped supply
    tall tan third tiled trash upper upstairs utility vending waiting washing waste water watering
    west white wicker wide wine wood wooden yellow
    """
)
"""Words that tell things apart, and pass no judgement, as "nice" and "wet" do."""
VAGUE_PARTS = word_set("board case ground line piece point set step way")
"""Words that alone are more often a figure of speech, as in "get to the point"."""

_ALL = ROOMS | OBJECTS | PARTS
_NO_ROOMS = word_set("broom groom mushroom headroom legroom vroom")


def is_room(word: str) -> bool:
    """Return whether a word names a kind of room."""
    return any(
        form in ROOMS or (form.endswith("room") and form not in _NO_ROOMS) for form in _forms(word)
    )


def is_plain_thing(word: str) -> bool:
    """Return whether a word can only mean a room, or a thing in one."""
    return is_room(word) or not OBJECTS.isdisjoint(_forms(word))


def is_thing(word: str) -> bool:
    """Return whether a word may mean a room, a part of one, or a thing in one."""
    return is_room(word) or not _ALL.isdisjoint(_forms(word))


def is_landmark(word: str) -> bool:
    """Return whether a word means a thing, and is not as vague as "point" or "way"."""
    return is_thing(word) and word not in VAGUE_PARTS


def _forms(word: str) -> tuple[str, ...]:
    last = word.replace("_", "-").rpartition("-")[2]
    return last, last.removesuffix("s"), last.removesuffix("es")
