"""The closed classes of English words. None of these is skipped as part of a description."""

from vln_tta_ros.language.words import word_set

DETERMINERS = word_set("the a an my our your his her their any some another that this these those")
NEGATIONS = word_set(
    """
    not no never don't doesn't didn't cannot can't won't wouldn't shouldn't mustn't couldn't
    needn't isn't aren't wasn't weren't haven't hasn't neither nor none nothing nowhere nobody
    without avoid avoiding skip skipping ignore ignoring forget refrain nope nah
    """
)
EXCEPTIONS = word_set("except excluding besides instead rather than minus barring")
CONDITIONS = word_set(
    """
    if unless whenever whether provided providing assuming suppose supposing imagine pretend
    maybe perhaps possibly otherwise depending because although might
    """
)
SUBORDINATORS = word_set("when once after before until till til while as upon")
"""Words that begin a time, or in a route a point on the way."""
SUBJECTS = word_set(
    """
    i i'm i've i'll i'd me we we're we've we'll us he he's she she's him they they're someone
    somebody anyone anybody everyone everybody myself who
    """
)
COPULAS = word_set("is are was were be am it's that's there's you're")
AUXILIARIES = word_set("can could will would should shall must may do does did has have had")
DIRECTIONS = word_set(
    """
    left right straight forward forwards ahead backward backwards around upstairs downstairs
    north south east west indoors outdoors outside inside u-turn clockwise counterclockwise
    anticlockwise diagonally upwards downwards
    """
)
PREPOSITIONS = word_set(
    """
    to toward towards into onto in on at by near nearest beside between behind under underneath
    beneath below above over opposite across along alongside through past passed via up down out
    off from with against beyond next closest away back of atop within halfway midway
    """
)

TIME_UNITS = word_set(
    """
    seconds sec secs minute minutes min mins hour hours hr hrs days week weeks month months year
    years o'clock oclock am pm times
    """
)
TIMES = TIME_UNITS | word_set(
    """
    today tomorrow tonight yesterday later soon shortly eventually sometime someday sometimes
    noon midday midnight yet twice thrice daily hourly nightly weekly forever overnight awhile
    moment monday tuesday wednesday thursday friday saturday sunday mondays fridays weekdays
    weekends tmrw tmr january february april july august september october november december
    """
)
"""Words that always speak of a time."""
EVENTS = word_set(
    """
    morning afternoon evening night day weekend dawn dusk sunrise sunset lunch lunchtime dinner
    dinnertime breakfast supper bedtime meeting shift break party class lecture session delivery
    signal command cue count bell beep alarm future meantime time event chance convenience leisure
    opportunity holiday christmas summer winter autumn
    """
)
"""Words that speak of a time, unless a thing follows them, as in "the meeting room"."""
ABSTRACTIONS = word_set(
    """
    answer solution problem question reason meaning purpose truth joke job life love peace hell
    heaven sleep work town war trouble luck mind idea error bug mistake fault difference sum
    average password code mode settings website page internet google chapter news weather recipe
    song music video movie email message file word name number hurry rush care caution speed pace
    silence reverse secret dreams theory courage strength balance cure excuse conclusion decision
    agreement understanding business grips terms pieces waste extremes limit trick moon way chase
    devil fun help permission approval condition emergency fire power battery volume order kidding
    jk lol game plan opposite rest same hand something anything everything stuff item subject menu
    slide pattern beat
    """
)
"""Nouns that name nothing to drive to."""

TRAVEL_VERBS = word_set(
    """
    go walk drive move head proceed travel navigate come return roll run hurry continue advance
    venture stroll wander progress step hop
    """
)
STEERING_VERBS = word_set("turn veer bear rotate spin pivot swing curve angle steer swerve weave")
PASSING_VERBS = word_set(
    """
    exit leave enter pass cross follow climb ascend descend approach reach face circle traverse
    depart round find locate bypass hug
    """
)
"""Verbs of a route that take a thing as their object."""
LIGHT_VERBS = word_set("take make get keep use hang do start begin work look stay finish end")
"""Verbs that are about the way only with the right words after them."""
HALTING_VERBS = word_set("stop wait stand halt remain pause park")
MOVING_VERBS = TRAVEL_VERBS | STEERING_VERBS | PASSING_VERBS
CHORE_VERBS = word_set(
    """
    bring fetch clean open close shut pick dust wipe check water empty put remove polish fold wash
    fluff straighten adjust grab retrieve deliver carry switch tidy push pull replace change refill
    fill unplug plug inspect examine sit touch rinse scrub sweep mop vacuum collect lift raise
    flush lock unlock arrange give throw fix repair press pour read count tell say ask call sing
    play dance buy feed cook drop send greet charge ring knock record scan report announce
    """
)

SMALL_WORDS = (
    DETERMINERS
    | NEGATIONS
    | EXCEPTIONS
    | CONDITIONS
    | SUBORDINATORS
    | SUBJECTS
    | COPULAS
    | AUXILIARIES
    | PREPOSITIONS
    | TIMES
    | word_set(
        """
        and or but then so for about during since every each all both either also too plus only
        just now again here there where what which why how whose it its them you yourself please
        thanks thank ok okay yes asap first last finally lastly afterwards afterward followed left
        right straight ahead around backwards forward forwards outside inside somewhere anywhere
        everywhere else other go stop wait come take cheers thx you'll let's ones well quick fast
        """
    )
)
