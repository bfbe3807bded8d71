"""What else a picture may show. A phrase counts as seen only where it fits better than these."""


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(" ".join(each.split()) for each in text.split(","))


BACKGROUND = _phrases("wall, floor, ceiling, wooden floor, tiled wall, corner of a room, doorway")
ROOMS = _phrases(
    """kitchen, living room, bedroom, bathroom, dining room, office, meeting room, hallway, lobby,
    laundry room, garage, gym, storage room, warehouse, workshop, laboratory, classroom, library,
    cafeteria, shop, hospital room, balcony"""
)
THINGS = _phrases(
    """sofa, armchair, chair, office chair, stool, bench, table, dining table, coffee table, desk,
    counter, reception desk, bed, nightstand, crib, wardrobe, chest of drawers, cabinet,
    kitchen cabinet, filing cabinet, locker, shelf, bookshelf, rack, tv stand, cubicle, door,
    window, curtain, blinds, pillar, staircase, railing, elevator, fireplace, radiator,
    air conditioner, ceiling light, chandelier, lamp, fan, light switch, rug, pillow, blanket,
    towel, mirror, painting, poster, sign, whiteboard, notice board, clock, plant, flowers,
    vase, sculpture,
    television, computer, laptop, keyboard, printer, telephone, speaker, projector, camera,
    server rack, refrigerator, stove, range hood, microwave, dishwasher, sink, coffee machine,
    kettle, toaster, pot, plate, cup, bottle, fruit, water dispenser, vending machine, toilet,
    bathtub, shower, washing machine, vacuum cleaner, ironing board, trash can, basket, bucket,
    cardboard box, crate, pallet, barrel, cart, forklift, ladder, toolbox, machine, pipe,
    fire extinguisher, traffic cone, books, papers, bag, suitcase, shoes, clothes, coat rack,
    umbrella, piano, guitar, toy, ball, dumbbell, exercise machine, pool table, aquarium, bicycle,
    wheelchair, car, robot, person, dog, cat, cash register"""
)
COLOURS = _phrases("red, orange, yellow, green, blue, purple, pink, brown, black, white, grey")
